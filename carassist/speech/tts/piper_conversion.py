"""Splits a Piper model into text, flow and vocoder graphs for streaming synthesis. Run by `convert_model`."""

import sys
from pathlib import Path

import onnx
from onnx import TensorProto, helper
from onnx.utils import Extractor

PRIOR, MASK, LATENT = "/Add_output_0", "/Cast_2_output_0", "/Mul_7_output_0"  # tensor names in Piper's export
STAGES = {
    "text": (["input", "input_lengths", "scales"], [PRIOR]),
    "flow": ([PRIOR, MASK], [LATENT]),
    "vocoder": ([LATENT], ["output"]),
}


def main(output_directory: Path, model_path: Path) -> None:
    model = onnx.load(model_path)
    del model.graph.value_info[:]
    for name in (PRIOR, MASK, LATENT):
        model.graph.value_info.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, None, None]))
    speaker_inputs = [node.name for node in model.graph.input if node.name == "sid"]  # of a multi-speaker voice
    extractor = Extractor(model)
    for stage, (inputs, outputs) in STAGES.items():
        onnx.save(extractor.extract_model(inputs + speaker_inputs, outputs), output_directory / f"{stage}.onnx")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
