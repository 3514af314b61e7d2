from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from inference.data.dataset import read_dataset
from inference.models.backbone import Backbone
from inference.models.loaded import Models
from inference.models.registry import SHIPPED, ModelPaths
from inference.pipelines.photo import scan_photo
from inference.research.published_classifier import PublishedTraining, published_recipe
from inference.tokens import DINOV2_SMALL, BackboneSpec
from inference.training.augmentation.augmenter import Augmenter
from inference.training.classifier.trainer import save_photo_model
from inference.training.views import View


@pytest.mark.parametrize(
    "spec",
    [DINOV2_SMALL, BackboneSpec(name="resnet18.a1_in1k", layers=(-1,))],
    ids=lambda x: x.name,
)
def test_a_backbone_rebuilt_from_its_tuning_gives_the_tuned_tokens(spec):
    torch.manual_seed(0)
    pixels, backbone = torch.randint(255, (4, 56, 56, 3), dtype=torch.uint8), Backbone(spec)
    before = backbone(pixels).float()
    backbone.unfreeze()
    optimiser = torch.optim.Adam([x for x in backbone.parameters() if x.requires_grad], 2e-3)
    for _ in range(2):
        backbone.last_layer(pixels)[..., :50].mean().backward()
        optimiser.step()
    rebuilt = Backbone(spec.model_copy(update={"tuning": backbone.tuning()}))(pixels).float()
    tuned = backbone.eval()(pixels).float()
    assert (rebuilt - tuned).abs().mean() < 0.1 < 1 < (before - tuned).abs().mean()


@pytest.fixture(scope="module")
def samples(toy_dataset):
    return read_dataset(toy_dataset)


@given(seed=st.integers(0, 10**6), number=st.integers(0, 35))
def test_an_augmented_photo_keeps_its_lesion_and_knows_where(samples, seed, number):
    spotted = [sample for sample in samples if sample.label == "brown_spot"]
    picture = Augmenter(spotted, 112)(spotted[number], np.random.default_rng(seed))
    red, green, _ = np.moveaxis(picture.pixels.astype(int), -1, 0)
    assert picture.pixels.shape == (112, 112, 3)
    assert ((red > 1.15 * green) & (picture.symptom_mask > 127)).sum() > 60


@given(seed=st.integers(0, 10**6), number=st.integers(0, 35), paired=st.booleans())
def test_a_views_box_stays_on_its_lesion(samples, seed, number, paired):
    spotted = [sample for sample in samples if sample.label == "brown_spot"][number]
    view = View(spotted, "paired", seed, samples[0]) if paired else View(spotted, "cropped", seed)
    rendering = view.render(112)
    ((left, top, right, bottom),) = (112 * rendering.boxes).astype(int)
    red, green, _ = np.moveaxis(rendering.pixels[top:bottom, left:right].astype(int), -1, 0)
    assert (red > green).mean() > 0.45


def test_the_published_recipe_trains_a_classifier_that_scans(samples, tmp_path):
    small = BackboneSpec(name="resnet18.a1_in1k", layers=(-1,))
    recipe = replace(published_recipe(samples), backbone=small, side=96, steps=60, batch=16)
    one_source = [replace(sample, source="north") for sample in samples]
    cpu = torch.device("cpu")
    training = PublishedTraining(one_source, recipe, cpu, tmp_path)
    save_photo_model(tmp_path / "photo", *training.model())
    models = Models(ModelPaths(tmp_path / "photo", SHIPPED / "clip.safetensors"), "cpu")
    unseen = [x for x in samples if x.split == "test" and x.label != "not_rice"]
    said = [scan_photo(models, x.path, tmp_path / "out.jpg").label for x in unseen]
    assert np.mean([x == sample.label for x, sample in zip(said, unseen, strict=True)]) > 0.8
