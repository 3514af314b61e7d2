import pytest
from torch import nn

from inference.models.export import Definition, exported


class Tiny(nn.Linear):
    def forward(self, pixels):
        return super().forward(pixels.float())


@pytest.mark.parametrize("damage", [lambda x: x[:99], lambda x: x[:-99] + bytes(9) + x[-90:]])
def test_an_export_is_kept_until_it_is_damaged(tmp_path, damage):
    built = []
    tiny = Definition("tiny.r1", lambda: built.append(1) or Tiny(3, 4).eval(), side=2)
    path = exported(tiny, tmp_path)
    assert exported(tiny, tmp_path) == path and len(built) == 1
    path.write_bytes(damaged := damage(path.read_bytes()))
    assert exported(tiny, tmp_path).read_bytes() != damaged and len(built) == 2
