"""torchvision's Faster R-CNN, on the tokens that the classifier also reads."""

from typing import Any, Literal

import torch
from pydantic import model_validator
from torch import Tensor, nn
from torchvision.models.detection import FasterRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.models.detection.image_list import ImageList
from torchvision.ops import MultiScaleRoIAlign, nms

from inference.models.model_file import ModelCard
from inference.tokens import RAW_PIXELS, TOKEN_SCALE

CELL = 16
"""Inside the network a token is this wide, as torchvision expects strides to be powers of two."""
_ASPECT_RATIOS = (0.2, 0.45, 1.0, 2.2, 5.0)
_SAME_LESION_IOU = 0.4


class DetectorCard(ModelCard, frozen=True, extra="forbid"):
    kind: Literal["clip"] = "clip"
    cnn: str | None = None
    """The name of a CNN backbone that is part of the network. `backbone` is then RAW_PIXELS."""
    depth: int
    side: int
    """It was trained on squares of this side."""
    threshold: float
    """Lesions that score lower are not reported."""

    @model_validator(mode="before")
    @classmethod
    def _from_version_0_3(cls, card: Any) -> Any:
        """That version wrote a CNN's name in the place of `backbone`."""
        if isinstance(card, dict) and isinstance(name := card.get("backbone"), str):
            return card | {"backbone": RAW_PIXELS, "cnn": name}
        return card


class TokenPyramid(nn.Module):
    """Three scales made from the backbone's one, after ViTDet (Li et al. 2022)."""

    out_channels = 96
    anchor_sizes = ((16, 30), (56, 96), (160, 270))
    pooled_side = 5
    head_width = 512

    def __init__(self, depth: int) -> None:
        super().__init__()
        wide, out = 2 * self.out_channels, self.out_channels
        self.project = nn.Sequential(nn.Dropout2d(0.1), nn.Conv2d(depth, wide, 1), nn.GELU())
        self.context = nn.Sequential(
            nn.Conv2d(wide, wide, 5, padding=2, groups=wide), nn.Conv2d(wide, wide, 1), nn.GELU()
        )
        self.levels = nn.ModuleList(
            [
                nn.Sequential(nn.Conv2d(wide, 4 * out, 1), nn.PixelShuffle(2)),
                nn.Conv2d(wide, out, 1),
                nn.Sequential(
                    nn.Conv2d(wide, out, 3, stride=2, padding=1),
                    nn.GELU(),
                    nn.Conv2d(out, out, 3, padding=2, dilation=2),
                ),
            ]
        )

    def forward(self, tokens: Tensor) -> dict[str, Tensor]:
        cells = self.project(tokens.permute(0, 3, 1, 2) / TOKEN_SCALE)
        cells = cells + self.context(cells)
        return {str(number): level(cells) for number, level in enumerate(self.levels)}

    def extent(self, tokens: Tensor) -> tuple[int, int]:
        return tokens.shape[1] * CELL, tokens.shape[2] * CELL


class LesionNetwork(FasterRCNN):  # type: ignore[misc]
    """Takes a batch of tokens. Boxes are shares of the picture's sides."""

    def __init__(self, backbone: Any, classes: int) -> None:
        sizes, side = backbone.anchor_sizes, backbone.pooled_side
        levels = [str(number) for number in range(len(sizes))]
        super().__init__(
            backbone,
            rpn_anchor_generator=AnchorGenerator(sizes, (_ASPECT_RATIOS,) * len(sizes)),
            rpn_pre_nms_top_n_train=200,
            rpn_post_nms_top_n_train=200,
            rpn_pre_nms_top_n_test=200,
            rpn_post_nms_top_n_test=100,
            rpn_fg_iou_thresh=0.6,
            rpn_batch_size_per_image=128,
            box_roi_pool=MultiScaleRoIAlign(levels, side, 2, canonical_scale=96),
            box_head=TwoMLPHead(backbone.out_channels * side**2, backbone.head_width),
            box_predictor=FastRCNNPredictor(backbone.head_width, classes + 1),
            box_batch_size_per_image=48,
            box_positive_fraction=0.33,
        )
        # Under mixed precision, boxes made from these would be rounded by several pixels.
        for part in (self.backbone, self.rpn.head, self.roi_heads.box_predictor):
            part.register_forward_hook(lambda _part, _inputs, outputs: _as_float(outputs))

    def loss(self, batch: Tensor, boxes: list[Tensor], classes: list[Tensor]) -> Tensor:
        features, images, scale = self._features(batch)
        targets = [
            {"boxes": shares * scale, "labels": numbers + 1}
            for shares, numbers in zip(boxes, classes, strict=True)
        ]
        proposals, proposal_losses = self.rpn(images, features, targets)
        _, box_losses = self.roi_heads(features, proposals, images.image_sizes, targets)
        return torch.stack([*proposal_losses.values(), *box_losses.values()]).sum()

    def find(self, tokens: Tensor, least: float) -> tuple[Tensor, Tensor]:
        """One box for each lesion, with a score for every class, so that frames can be averaged."""
        features, images, scale = self._features(tokens[None])
        proposals, _ = self.rpn(images, features)
        heads = self.roi_heads
        pooled = heads.box_roi_pool(features, proposals, images.image_sizes)
        logits, shifts = heads.box_predictor(heads.box_head(pooled))
        scores = logits.softmax(1)[:, 1:]
        by_class = heads.box_coder.decode(shifts, proposals)[:, 1:]
        boxes = ((by_class * logits[:, 1:].softmax(1)[..., None]).sum(1) / scale).clamp(0, 1)
        kept = nms(boxes, scores.sum(1), _SAME_LESION_IOU)
        solid = (boxes[kept, 2:] > boxes[kept, :2]).all(1)
        kept = kept[(scores[kept].sum(1) >= least) & solid]
        return boxes[kept], scores[kept]

    def _features(self, batch: Tensor) -> tuple[dict[str, Tensor], ImageList, Tensor]:
        height, width = self.backbone.extent(batch)
        shape = torch.empty(len(batch), 0, height, width)
        scale = torch.tensor([width, height] * 2, device=batch.device)
        return self.backbone(batch), ImageList(shape, [(height, width)] * len(batch)), scale


def _as_float(outputs: Any) -> Any:
    if isinstance(outputs, dict):
        return {name: _as_float(x) for name, x in outputs.items()}
    return outputs.float() if torch.is_tensor(outputs) else type(outputs)(map(_as_float, outputs))
