import torch

from inference.training import checkpoints


def train(cache, stop_at=None):
    torch.manual_seed(0)
    network = torch.nn.Linear(4, 1)
    optimiser = torch.optim.AdamW(network.parameters(), 0.1)
    done = []
    for step in checkpoints.resumable_steps(10, network, optimiser, ["data"], "", cache):
        if step == stop_at:
            break
        optimiser.zero_grad()
        network(torch.randn(3, 4)).square().mean().backward()
        optimiser.step()
        done.append(step)
    return network.weight.tolist(), done


def test_a_killed_training_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "SAVE_SECONDS", -1)
    weights, _ = train(tmp_path / "uninterrupted")
    train(tmp_path, stop_at=6)
    assert train(tmp_path) == (weights, [6, 7, 8, 9])
    assert train(tmp_path) == (weights, [])
