import argparse
import re
from importlib import import_module
from pathlib import Path

TOPICS = sorted(
    path.stem
    for path in Path(__file__).parent.glob("[a-z]*.py")
    if re.search(r"^def main\(", path.read_text(encoding="utf-8"), re.MULTILINE)
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Time gpuboruta beside its peers.")
parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"any of {', '.join(TOPICS)}; all by default")
parser.add_argument("--quick", action="store_true", help="small inputs and few repeats")
arguments = parser.parse_args()
if unknown := set(arguments.topics) - set(TOPICS):
    parser.error(f"unknown topic {min(unknown)!r}: choose from {', '.join(TOPICS)}")
for topic in arguments.topics or TOPICS:
    print(f"\n# {topic}", flush=True)
    import_module(f"benchmarks.{topic}").main(arguments.quick)
