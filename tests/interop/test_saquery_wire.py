"""ibx saquery beside the stock saquery, both asking a scripted SA: the same queries, the same text for any reply."""

import random
import sys
from pathlib import Path

import pytest

from iblab import IBX
from scripted_sa import CLASS_PORT_INFO, Script
from stock_versions import without_empty_xdr_lines

# Attribute id and stride.
TYPES = {"CPI": (0x01, 72), "NR": (0x11, 112), "PIR": (0x12, 72), "SL2VL": (0x13, 16), "SWIR": (0x14, 24),
         "LFTR": (0x15, 72), "MFTR": (0x17, 72), "SMIR": (0x18, 32), "LR": (0x20, 8), "GIR": (0x30, 72),
         "SR": (0x31, 176), "PKTR": (0x33, 72), "PR": (0x35, 64), "VLAR": (0x36, 72), "MCMR": (0x38, 56),
         "IIR": (0xf3, 64)}
NODE_RECORD, NODE_STRIDE = TYPES["NR"]


@pytest.fixture(scope="module")
def scripted(make_module_lab):
    lab = make_module_lab("-p", "mlx5_0:1=fattree:2")
    lab.kill_sm()
    script = Script(lab.scratch)
    script.log.touch()
    with lab.start(sys.executable, Path(__file__).with_name("scripted_sa.py"), lab.scratch) as server:
        server.wait_for_output("serving")
        yield lab, script


def random_record(name, chance):
    """Any bytes, but where docs/differences.md says that the tools differ."""
    record = bytearray(chance.randbytes(TYPES[name][1]))
    if name in ("NR", "SR"):
        start = 44 if name == "NR" else 48
        record[start:start + 64] = bytes(chance.choices(range(32, 127), k=chance.randrange(63))).ljust(64, b"\0")
    if name == "NR":
        record[6] %= 5  # the node's type
    if name == "PIR":
        record[60] = 0  # the speeds of XDR
    if name == "CPI":
        record[32] = 0  # reserved
    if name == "VLAR":
        record[8::2] = bytes(vl % 16 for vl in record[8::2])  # the rest is reserved
    if name == "PKTR":
        record[3] = 0  # OpenSM's block numbers are little-endian
    if name == "MCMR":
        record[49] &= 1  # ProxyJoin
    if name == "IIR":
        record[46] %= 2  # IsGeneric
    return bytes(record)


def random_tables(count=40):
    chance = random.Random(3)
    return {attribute: (stride, b"".join(random_record(name, chance) for _ in range(1 if name == "CPI" else count)))
            for name, (attribute, stride) in TYPES.items()}


def both(lab, *arguments):
    ours, stock = (lab.output(*tool, *arguments) for tool in ([IBX, "saquery"], ["saquery"]))
    return ours.splitlines(True), without_empty_xdr_lines(stock).splitlines(True)


@pytest.mark.parametrize("line", [*(f"-K {name}" for name in TYPES), "PIR", "SR", "IIR", "-s", "-g", "-m", "-D"])
def test_random_records_are_printed_alike(scripted, line):
    lab, script = scripted
    script.answer(random_tables())
    ours, stock = both(lab, *line.split())
    assert ours == stock and len(stock) > 2


@pytest.mark.parametrize("capabilities", [b"\0", b"\xff"])
def test_switch_records_follow_the_capabilities_of_the_sa(scripted, capabilities):
    lab, script = scripted
    script.answer(random_tables() | {CLASS_PORT_INFO: (72, capabilities * 72)})
    ours, stock = both(lab, "SWIR")
    assert ours == stock and ("MulticastFDBTop" in "".join(stock)) == any(capabilities)


def test_members_are_given_the_names_of_their_nodes(scripted):
    lab, script = scripted
    chance = random.Random(4)
    nodes = [random_record("NR", chance) for _ in range(4)]
    members = [bytearray(random_record("MCMR", chance)) for _ in range(6)]
    for member, node in zip(members, nodes):
        member[24:32], member[36:38] = node[24:32], b"\xc0\x07"
    script.answer({NODE_RECORD: (NODE_STRIDE, b"".join(nodes)), TYPES["MCMR"][0]: (56, b"".join(members))})
    for line in ("-m", "-m 0xc007"):
        ours, stock = both(lab, *line.split())
        assert ours == stock and nodes[0][44:108].rstrip(b"\0").decode() in "".join(stock)


FILTERS = ["--slid 0x1234", "--dlid 0x4321", "--mlid 0xc123", "--sgid fe80::1:2", "--dgid fe80::3:4", "--gid fe80::5:6",
           "--mgid ff12::7", "-r 1", "-r 0", "-n 77", "--pkey 0x8123", "-Q 0xabc", "-Q 0", "--sl 11", "--sl 0",
           "-M 0x45", "-R 0x87", "--pkt_lifetime 0xd2", "-q 0x12345678", "-T 0xa5", "-F 0xde", "-H 200", "-H 0",
           "--scope 5", "-J 9", "-X 0", "--service_id 0x1122334455667788"]
ANY = "--slid 0 --dlid 0 --mlid 0 --sgid :: --mgid :: --pkey 0 -M 0 -R 0 -q 0 -T 0 -F 0 --scope 0 -J 0 --service_id 0"
LINES = [
    *(f"{query} {one}" for query in ("PR", "MCMR") for one in [*FILTERS, " ".join(FILTERS), ANY]),
    "--src-to-dst 7:0x300", "--src-to-dst 7:8 -n 2", "--sgid-to-dgid fe80::1-fe80::2", "NR 0x123", "PIR 7/8/9",
    "PIR 7//1", "SL2VL 7/8/9", "PKTR 7/8/0x109", "VLAR 7/8/2", "IIR fe80::9", "LR 7/8 9/10", "LFTR 7/0x108",
    "MFTR 7/3/0x105", "GIR 7/8", "SWIR 7", "SMIR 7", "-s", "-g", "-m", "-S", "-I", "-x",
    "--smkey 0x1122334455667788 SR",
]


@pytest.mark.parametrize("line", LINES)
def test_the_same_queries_are_sent(scripted, line):
    lab, script = scripted
    script.answer()
    script.take_queries()
    sent = []
    for tool in ([IBX, "saquery"], ["saquery"]):
        lab.output(*tool, *line.split())
        sent.append({query for query in script.take_queries() if query.attribute != CLASS_PORT_INFO})
    assert sent[0] == sent[1] and sent[0]


def test_the_whole_flow_label_is_sent(scripted):
    lab, script = scripted
    script.answer()
    lab.output(IBX, "saquery", "-p", "-F", "0xabcde")
    assert script.take_queries()[-1].record[88:96] == "0abcde00"


@pytest.mark.parametrize("stride, tail", [(112, 0), (120, 0), (256, 0), (112, 40)])
def test_longer_strides_and_padding(scripted, stride, tail):
    lab, script = scripted
    nodes = [random_record("NR", random.Random(seed)).ljust(stride, b"\xee") for seed in range(5)]
    script.answer({NODE_RECORD: (stride, b"".join(nodes) + bytes(tail))})
    ours, stock = both(lab)
    assert ours == stock and stock.count("NodeRecord dump:\n") == 5


def test_a_stride_that_cannot_be_true_is_refused(scripted):
    lab, script = scripted
    script.answer({NODE_RECORD: (8, b"\x01" * 800)})
    result = lab.ibx("saquery")
    assert (result.status, result.stdout) == (5, "") and "8 bytes apart" in result.stderr


@pytest.mark.parametrize("status, words", [(0x100, "resources"), (0x200, "invalid"), (0x500, "GID"),
                                           (0x600, "components"), (0x700, "denied"), (0x0c, "attribute")])
def test_a_status_is_put_in_words(scripted, status, words):
    lab, script = scripted
    script.answer(status=status)
    ours = lab.ibx("saquery")
    assert (ours.status, ours.stdout) == (lab.run("saquery").status, "") and words in ours.stderr


def test_text_from_the_fabric_stays_text(scripted):
    lab, script = scripted
    node = random_record("NR", random.Random(5))[:44] + b'a"\\\x1b[2J\n\xff'.ljust(68, b"z")
    script.answer({NODE_RECORD: (NODE_STRIDE, node)})
    assert "\x1b" not in lab.output(IBX, "saquery")
    (record,) = lab.ibx("saquery", "--json").json()["fabrics"][0]["records"]
    assert record["description"].startswith('a"\\\x1b[2J\n')


@pytest.mark.parametrize("name, place", [("PIR", slice(4, 12)), ("SMIR", slice(12, 20)), ("SR", slice(32, 40))])
@pytest.mark.parametrize("form", [[], ["--json"]])
def test_keys_are_shown_only_on_request(scripted, name, place, form):
    lab, script = scripted
    record = random_record(name, random.Random(6))
    script.answer({TYPES[name][0]: (len(record), record)})
    assert record[place].hex() not in lab.output(IBX, "saquery", name, *form).lower()
    assert record[place].hex() in lab.output(IBX, "saquery", "-K", name, *form).lower()
