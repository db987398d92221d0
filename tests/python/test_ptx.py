"""`ktsim.ptx`: launches, hooks, provenance, replacements and findings."""

import signal
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from ktsim import InputError, ptx

EXAMPLES = Path(__file__).resolve().parents[2] / "examples/ptx"
TEXT = (EXAMPLES / "transpose.ptx").read_text()
KERNEL = ptx.parse_kernel(TEXT)
MATRICES = np.arange(2048, dtype=np.float32).reshape(2, 32, 32)
LOAD, BARRIER, SHARED_LOAD = 27, 35, 41


@pytest.fixture
def launch():
    return ptx.load_launch(EXAMPLES / "transpose")


def output_of(result):
    return result.memory[1].view(np.float32).reshape(MATRICES.shape)


def snippet(body):
    """A kernel whose `body` is on line 5, with the address of one allocation in `%a`."""
    return ptx.parse_kernel(f""".version 8.0
        .entry k(.param .u64 a) {{
        .reg .b64 %a, %d; .reg .b32 %r<4>; .reg .b16 %h<2>; .reg .pred %p;
        ld.param.u64 %a, [a]; mov.u32 %r0, %laneid;
        {body}
        ret; }}""")


def one_warp(data, **images):
    memory = {0: ptx.Allocation(0x1000, data)}
    return ptx.Launch([1], [32], struct.pack("<Q", 0x1000), memory, **images)


def test_a_capture_runs_and_is_left_as_it_was(launch):
    kernel = ptx.load_kernel(EXAMPLES / "transpose.ptx")
    result = ptx.run(kernel, launch)
    assert np.array_equal(output_of(result), MATRICES.transpose(0, 2, 1))
    assert not launch.allocations[1].data.any()
    assert (result.outcome, result.blocks, result.findings) == ("ok", 2, ())
    worst = result.banks[0]
    assert (worst.line, worst.conflicts, worst.addresses[:2]) == (
        SHARED_LOAD,
        2 * 32 * 31,
        (0, 128),
    )
    assert worst.pattern in str(result)
    assert kernel.entry == "transpose"
    assert kernel.statements[-1] == ptx.Statement(48, "ret", "ret")


def test_a_launch_made_by_hand_keeps_its_types_and_shapes():
    source = MATRICES.transpose(0, 2, 1)
    memory = {4: ptx.Allocation(1 << 40, source), 2: ptx.Allocation(256, np.zeros_like(MATRICES))}
    launch = ptx.Launch([2], [32, 8], struct.pack("<QQI", 1 << 40, 256, 33), memory)
    result = ptx.run(KERNEL, launch, blocks=[[1]])
    assert np.array_equal(result.memory[2], [np.zeros((32, 32)), MATRICES[1]])
    assert np.array_equal(result.memory[4], source)
    assert result.shared_bank_conflicts == 0


def test_hooks_come_before_and_after_their_lines_in_issue_order(launch):
    seen = []

    def note(warp, statement):
        if warp.index == 2:
            seen.append((warp.block.id, statement.line, int(warp.read("%r6")[0])))

    ptx.run(KERNEL, launch, blocks=[(1,)], before={31: note}, after={(31, 32): note})
    assert seen[:4] == [((1, 0, 0), *each) for each in [(31, 2), (31, 10), (32, 10), (31, 10)]]
    lines = set()
    ptx.run(KERNEL, launch, before={ptx.EVERY_LINE: lambda _, statement: lines.add(statement)})
    assert lines == set(KERNEL.statements)


def test_registers_are_read_and_written_in_any_type_but_only_in_active_lanes():
    def write(warp, _):
        assert warp.active.tolist() == [True] * 3 + [False] * 29
        warp.write("%r1", np.full((32, 2), [1.5, -2], np.float16))
        warp.write("%r2", np.float32(0.25))
        warp.write("%a", [-1] * 31 + [2**63])

    seen = []

    def read(warp, _):
        seen.extend([warp.read("%r1", np.float16), warp.read("%r2", np.float32)])
        seen.extend([warp.read("%a", np.int64), warp.read("%p")])

    kernel = snippet("setp.lt.u32 %p, %r0, 3;\n@%p mov.b32 %r1, %r2;")
    ptx.run(kernel, one_warp(np.zeros(1)), after={6: write}, before={7: read})
    assert [each[2:4].tolist() for each in seen] == [
        [[1.5, -2], [0, 0]],
        [0.25, 0],
        [-1, 0x1000],
        [True, False],
    ]


def test_provenance_names_each_bytes_source():
    seen = []
    kernel = snippet("ld.global.u8 %h0, [%a+5]; ld.global.u16 %h1, [%a]; mov.b32 %r1, {%h0, %h1};")
    hook = {6: lambda warp, _: seen.extend(warp.provenance("%r1", 9))}
    ptx.run(kernel, one_warp(np.zeros(1)), provenance=True, before=hook)
    first, *rest = (ptx.Source(5, "global", address) for address in (0x1005, 0x1000, 0x1001))
    assert seen == [first, None, *rest]
    with pytest.raises(InputError, match="does not track provenance"):
        ptx.run(kernel, one_warp(np.zeros(1)), before=hook)


def test_a_function_can_stand_in_for_the_first_loop(launch):
    def fill_tile(block):
        assert len(block.warps) == 8
        source = block.read("param", 0, 1, np.uint64)[0]
        matrix = block.read("global", int(source) + 4096 * block.id[0], 1024, np.float32)
        block.write("shared", 0, -matrix)

    result = ptx.run(KERNEL, launch, replace={(23, BARRIER): fill_tile})
    assert np.array_equal(output_of(result), -MATRICES.transpose(0, 2, 1))
    assert result.findings == ()


def test_findings_name_line_and_thread_and_a_look_at_memory_hides_none(launch):
    kernel = ptx.parse_kernel(TEXT.replace("bar.sync 0;", ""))
    look = {LOAD: lambda warp, _: warp.block.read("shared", 0, 4224)}
    result = ptx.run(kernel, launch, after=look)
    assert (result.outcome, result.kernel_is_wrong) == ("race", True)
    assert [(each.id, each.line, each.thread) for each in result.findings] == [
        ("shared-race", 30, (0, 1, 0)),
        ("unwritten-read", SHARED_LOAD, (1, 0, 0)),
        ("shared-race", SHARED_LOAD, (8, 0, 0)),
    ]
    assert ptx.run(KERNEL, launch, statement_limit=10).outcome == "hang"


@pytest.mark.parametrize("bits, wanted", [(None, 0.3125), (2, 0.25)])
def test_a_texture_filters_with_the_fraction_bits_asked_for(bits, wanted):
    kernel = snippet(
        "mov.f32 %r1, 0.40625; tex.2d.v4.f32.f32 {%r0, %r1, %r2, %r3}, [%a, {%r1, %r1}];"
    )
    texture = ptx.Image(0x1000, width=2, height=1, channels=1, bits=32, linear=True)
    launch = one_warp(np.array([0, 1], np.float32), textures={0x1000: texture})
    seen = []
    hook = {6: lambda warp, _: seen.append(warp.read("%r0", np.float32)[0])}
    ptx.run(kernel, launch, fraction_bits=bits, before=hook)
    assert seen == [wanted]


@pytest.mark.parametrize(
    "use, cause",
    [
        (lambda warp: warp.read("%q"), "transpose uses no register %q"),
        (lambda warp: warp.read("%r1", np.float64), "%r1 has 4 bytes"),
        (lambda warp: warp.write("%f0", 1.5), "each lane's float64 has 8"),
        (lambda warp: warp.write("%r1", [1, 2]), "one number, or a row"),
        (lambda warp: warp.provenance("%r1", 32), "lane is 32"),
        (lambda warp: warp.block.read("shared", 4222, 4), "shared memory has no 4 bytes"),
        (lambda warp: warp.block.write("global", 0, b"x"), "global memory has no 1 bytes"),
        (lambda warp: warp.block.read("heap", 0, 1), "space is 'heap'"),
    ],
)
def test_a_hook_that_asks_for_what_is_not_there_ends_the_run(launch, use, cause):
    with pytest.raises(InputError, match=cause):
        ptx.run(KERNEL, launch, after={LOAD: lambda warp, _: use(warp)})


def test_a_warp_that_is_kept_stops_working(launch):
    kept = []

    def keep(warp, _):
        kept.append(warp)
        raise KeyError

    with pytest.raises(KeyError):
        ptx.run(KERNEL, launch, after={LOAD: keep})
    with pytest.raises(InputError, match="only until the function that got it returns"):
        kept[0].read("%r1")


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"blocks": []}, "blocks is empty"),
        ({"blocks": [(2,)]}, "outside the grid"),
        ({"mma": "fast"}, "mma is 'fast'"),
        ({"fraction_bits": 53}, "fraction_bits is 53"),
        ({"after": {3: print}}, "no statement on lines 3 to 3"),
        ({"replace": {(50, 60): print}}, "no statement on lines 50 to 60"),
    ],
)
def test_options_that_do_not_fit_are_refused(launch, options, cause):
    with pytest.raises(InputError, match=cause):
        ptx.run(KERNEL, launch, **options)


def test_bad_input_is_refused(launch, tmp_path):
    with pytest.raises(InputError, match="<text>:5: the instruction frob is not supported"):
        snippet("frob.u32 %r1;")
    with pytest.raises(InputError, match=r"manifest\.txt: cannot read"):
        ptx.load_launch(tmp_path)
    with pytest.raises(InputError, match="handle 0x1 has no valid format"):
        ptx.run(snippet(""), one_warp(np.zeros(1), surfaces={1: ptx.Image(0x1000, 1, 1, 1, 64)}))
    launch.allocations[1].base = launch.allocations[0].base + 4
    with pytest.raises(InputError, match="overlap"):
        ptx.run(KERNEL, launch)


def test_threads_share_a_kernel_and_a_hook_may_start_a_run(launch):
    def nested(_):
        inner = []
        hook = {BARRIER: lambda *_: inner.append(ptx.run(KERNEL, launch).statements)}
        return [ptx.run(KERNEL, launch, after=hook).statements, *inner]

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(nested, range(3))) == [[16 * 83] * 17] * 3


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_a_kernel_that_never_ends(threads):
    launch = one_warp(np.zeros(1))
    launch.grid = [2]
    kernel = snippet("again: bra again;")
    old = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
            ptx.run(kernel, launch, threads=threads, statement_limit=2**62)
    finally:
        signal.signal(signal.SIGVTALRM, old)
