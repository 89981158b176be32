import argparse
import os
import re
from importlib import import_module
from pathlib import Path

from benchmarks.timing import ENGINE_VARIABLE
from gpuboruta.core.device import choose_device, thread_count

TOPICS = sorted(
    path.stem
    for path in Path(__file__).parent.glob("[a-z]*.py")
    if re.search(r"^def main\(", path.read_text(encoding="utf-8"), re.MULTILINE)
)
GPU_TOPICS = ["kernels", "rounds", "boruta", "mrmr", "search", "impute", "growth", "memory", "rapids"]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Time gpuboruta beside its peers.")
parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"any of {', '.join(TOPICS)}; all by default")
parser.add_argument("--quick", action="store_true", help="small inputs and few repeats")
parser.add_argument(
    "--engine",
    choices=["cuda", "cpu"],
    help="time this one only; cuda defaults to the topics with GPU targets",
)
arguments = parser.parse_args()
if unknown := set(arguments.topics) - set(TOPICS):
    parser.error(f"unknown topic {min(unknown)!r}: choose from {', '.join(TOPICS)}")
try:
    device = choose_device(arguments.engine or "auto")
except RuntimeError as error:
    parser.error(str(error))
os.environ[ENGINE_VARIABLE] = arguments.engine or ""
print(f"{device.engine} ({device.note}), {thread_count(-1)} threads")
for topic in arguments.topics or (GPU_TOPICS if arguments.engine == "cuda" else TOPICS):
    print(f"\n# {topic}", flush=True)
    import_module(f"benchmarks.{topic}").main(arguments.quick)
