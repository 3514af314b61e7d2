"""`paddyscan study`: runs every configuration and writes what follows from them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure
from PIL import Image
from sklearn.metrics import confusion_matrix

from inference.evaluation.report import (
    Section,
    confusion_chart,
    embedded_figure,
    embedded_photo,
    listing,
    table,
    write_report,
)
from inference.media.drawing import colour_of, draw_evidence
from inference.research.study import statistics
from inference.research.study.design import CONFIGURATIONS, Design
from inference.research.study.runs import Run, run
from inference.tokens import BackboneSpec
from inference.training.classifier.recipe import PhotoRecipe
from inference.training.views import View

# NASNet-Large stands in for NASNetMobile, which timm lacks.
PUBLISHED = (
    "resnet50.a1_in1k",
    "vgg16.tv_in1k",
    "inception_v3.tv_in1k",
    "mobilenetv2_100.ra_in1k",
    "nasnetalarge.tf_in1k",
)
DECIDING = "f1_of_the_symptoms_merged"
Runs = Mapping[str, Sequence[Run]]


def run_study(design: Design, backbones: Sequence[str], device: torch.device, out: Path) -> str:
    """Returns the recommendation."""
    ours = PhotoRecipe()

    def repeated(configuration: str, backbone: BackboneSpec) -> list[Run]:
        side = design.side or ours.side
        return [
            run(design, configuration, seed, backbone, side, device)
            for seed in range(design.repeats)
        ]

    names = [
        name for given in backbones for name in (PUBLISHED if given == "published" else [given])
    ]
    by_backbone = {name: repeated("A", BackboneSpec(name=name, layers=(-1,))) for name in names}
    runs = {name: repeated(name, ours.backbone) for name in CONFIGURATIONS}
    figures: dict[str, Any] = {
        "symptoms": design.symptoms,
        "configurations": _compared(design, runs),
    }
    if by_backbone:
        figures["backbones"] = _compared(design, {ours.backbone.name: runs["A"], **by_backbone})
    figures["curves"] = {
        name: statistics.fit_accuracy([x.accuracies for x in its])
        | statistics.fit_loss([x.losses for x in its])
        for name, its in runs.items()
    }
    figures["recommendation"] = advice = recommendation(figures["configurations"])
    write_report(
        out / "study",
        f"One class or several: {', '.join(design.symptoms)}",
        figures,
        _sections(design, runs, figures),
    )
    return advice


def recommendation(compared: Mapping[str, Any]) -> str:
    a, b, c = (float(np.mean(compared["runs"][name][DECIDING])) for name in CONFIGURATIONS)
    p = compared["p_values"]
    evidence = f"F1 is {a:.3f} when trained apart and {b:.3f} as one (p = {p['A against B']:.2f})."
    if max(p["anova"], p["A against B"]) >= statistics.SIGNIFICANT:
        advice = "Neither is better, so leave the classes as they are."
    elif b > a:
        advice = "Train them as one class, unless farmers must treat them differently."
    else:
        advice = "Train them apart. If they share a label, list it in classes.toml."
    more = p["B against C"] < statistics.SIGNIFICANT and b > c
    photos = f"With fewer photos it is {c:.3f}, " + (
        "so more photos help." if more else "which is within chance."
    )
    return f"{advice} {evidence} {photos}"


def _compared(design: Design, runs: Runs) -> dict[str, Any]:
    each = {name: [x.figures(len(design.others)) for x in its] for name, its in runs.items()}
    listed = {name: {x: [y[x] for y in its] for x in its[0]} for name, its in each.items()}
    return {
        "runs": listed,
        "p_values": statistics.p_values({x: y[DECIDING] for x, y in listed.items()}),
    }


def _comparison(heading: str, text: str, compared: Mapping[str, Any]) -> list[Section]:
    means = {
        name: {x: f"{np.mean(y):.3f} ± {np.std(y, ddof=1):.3f}" for x, y in its.items()}
        for name, its in compared["runs"].items()
    }
    tests = "Of the merged F1. Runs differ only by seed, not in their choice of photos."
    return [
        Section(heading, text, table(means)),
        Section(f"{heading}: p-values", tests, listing(compared["p_values"])),
    ]


def _sections(design: Design, runs: Runs, figures: Mapping[str, Any]) -> list[Section]:
    about = (
        "; ".join(f"{name}: {words}" for name, words in CONFIGURATIONS.items())
        + f". The other classes are {', '.join(design.others)}. "
        f"Each of {design.repeats} runs trains "
        f"a head on a frozen backbone and is scored on {len(design.validation)} `val` photos. "
        "A has more classes, so only its merged figures compare with B and C."
    )
    sections = _comparison("Configurations", about, figures["configurations"])
    if "backbones" in figures:
        sections += _comparison(
            "Backbones", "Each is frozen, under configuration A.", figures["backbones"]
        )
    forms = "accuracy = Amax - (Amax - A0) exp(-ra x); loss = Lmin + exp(-rl x + b), for epoch x."
    sections.append(
        Section("Fitted curves", forms, table(figures["curves"]), _curves(runs, figures["curves"]))
    )
    for name, its in runs.items():
        classes = design.classes(name)
        counts: Any = sum(
            confusion_matrix(x.true, x.chances.argmax(1), labels=range(len(classes))) for x in its
        )
        sections += [
            Section(f"{name}: confusion, over all runs", chart=confusion_chart(classes, counts)),
            Section(
                f"{name}: Grad-CAM of the worst and best photo",
                pictures=_heat_maps(design, its[0], classes),
            ),
        ]
    return [*sections, Section("Recommendation", figures["recommendation"])]


def _curves(runs: Runs, fitted: Mapping[str, Mapping[str, float]]) -> str:
    figure = Figure((10, 4), layout="constrained")
    left, right = figure.subplots(1, 2)
    for number, (name, its) in enumerate(runs.items()):
        epochs, values = np.arange(1, len(its[0].losses) + 1), list(fitted[name].values())
        for one in its:
            left.plot(epochs, one.accuracies, f"C{number}.")
            right.plot(epochs, one.losses, f"C{number}.")
        left.plot(epochs, statistics.accuracy_curve(epochs, *values[:3]), f"C{number}", label=name)
        right.plot(epochs, statistics.loss_curve(epochs, *values[3:]), f"C{number}")
    left.set(xlabel="epoch", ylabel="validation accuracy")
    right.set(xlabel="epoch", ylabel="validation loss")
    left.legend()
    return embedded_figure(figure)


def _heat_maps(design: Design, one: Run, classes: Sequence[str]) -> list[tuple[str, str]]:
    pictures = []
    for row, heat in one.heat_maps.items():
        pixels = View(design.validation[row]).render(280).pixels
        draw_evidence(pixels, heat, colour_of("leaf_blast"))
        caption = f"Is {classes[one.true[row]]}, said {classes[one.chances[row].argmax()]}."
        pictures.append((embedded_photo(Image.fromarray(pixels)), caption))
    return pictures
