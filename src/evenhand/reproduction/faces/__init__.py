"""The lectures' study of smiles across gender, on the London faces in place of CelebA."""

from evenhand.reproduction.faces.experiment import run_experiment
from evenhand.reproduction.faces.findings import findings
from evenhand.reproduction.findings import Findings, Request

__all__ = ["run"]


def run(request: Request) -> Findings:
    return findings(run_experiment(request))
