"""Plays a capture's flits to the small vector core under cocotb, with the model as the scoreboard.

usage: python examples/cocotb/bench.py [+bug=NAME]
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

from ktsim.cocotb import Driver, Monitor, Scoreboard, play

RTL = Path(__file__).resolve().parents[1] / "rtl"
NODE = (1, 0)


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def the_core_runs_its_job(dut: Any) -> None:
    Clock(dut.clk, 10, unit="ns").start()
    driver, monitor = Driver(dut, back_pressure=0.3), Monitor(dut)
    scoreboard = Scoreboard(monitor, NODE, "min")
    dut.resetn.value = 0
    await ClockCycles(dut.clk, 4)
    dut.resetn.value = 1

    await play(driver, monitor, RTL / "job", NODE)
    scoreboard.finish()
    cocotb.log.info("%d flits and %d writes are right", scoreboard.flits, scoreboard.writes)


def main() -> int:
    runner = get_runner("icarus")
    with tempfile.TemporaryDirectory() as directory:
        top = {"hdl_toplevel": "small_vector_core", "build_dir": directory}
        runner.build(sources=sorted(RTL.glob("small_*.sv")), timescale=("1ns", "1ps"), **top)
        tests, failures = get_results(runner.test("bench", plusargs=sys.argv[1:], **top))
    return 0 if tests and not failures else 1


if __name__ == "__main__":
    sys.exit(main())
