"""A diskless node: Debian's kernel, a static shell, and the archive that ibx-cpio makes."""

import re
import shutil
import subprocess

import pytest

from iblab.qemu import archive_of
from machine import output_of, script_of

INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH=/usr/bin
mkdir -p /proc /sys /dev /run /tmp /var/log
mount -t devtmpfs none /dev
mount -t sysfs none /sys
mount -t proc none /proc
"""
UNTIL_LISTENING = "for i in $(seq 300); do grep -q listening acmd.log && exit; sleep 0.1; done; cat acmd.log; exit 1"
NETLINK_RDMA, PATH_REQUEST_GROUP = "20", "00000004"


def shell_image(kernel, folder, steps):
    """With a merged /usr, as Debian's own images have."""
    tree = folder / "tree"
    (tree / "usr/bin").mkdir(parents=True)
    (tree / "bin").symlink_to("usr/bin")
    shutil.copy(kernel.root / "bin/busybox", tree / "usr/bin")
    (tree / "init").write_text(INIT + script_of(steps))
    (tree / "init").chmod(0o755)
    return tree


def ibx_cpio(kernel, unpacked, *arguments):
    command = [unpacked / "usr/bin/ibx-cpio", "-b", unpacked / "usr/bin/ibx", *arguments]
    return subprocess.run(command, capture_output=True, text=True, env={"PATH": f"{kernel.root}/sbin:/usr/bin:/bin"})


def boot(kernel, unpacked, tree, *options):
    addition, image = tree.with_name("ibx.cpio.gz"), tree.with_name("node.img")
    made = ibx_cpio(kernel, unpacked, "-r", kernel.root, "-k", kernel.version, *options, addition)
    assert made.returncode == 0, made.stderr
    image.write_bytes(archive_of(tree) + addition.read_bytes())
    return kernel.boot(image)


@pytest.fixture(scope="module")
def bare(kernel, unpacked, tmp_path_factory):
    """No shared library, and no RDMA device."""
    return boot(kernel, unpacked, shell_image(kernel, tmp_path_factory.mktemp("bare"), {
        "libraries": "find / -xdev -name '*.so*'",
        "ibnetdiscover": "ibnetdiscover --via sim:fattree:4",
        "discover": "discover --via sim:fattree:4 -H",
        "smpquery": "smpquery --via sim:fattree:4 -D nodeinfo 0",
        "perfquery": "perfquery --via sim:fattree:4",
        "saquery": "saquery --via sim:fattree:4",
        "acmd": f"acmd -P --via sim:fattree:4 >acmd.log 2>&1 & {UNTIL_LISTENING}",
        "ib_acme": "ib_acme -f l -d 7",
        "no-driver": "ibx ports --wait 0.2",
        "host": "ibx host -q --ports 1; ls /var/lib/ibx/host",
        "load": "ibx-load-modules && ibx-load-modules && cat /proc/modules",
        "install": "umount /proc; ibx install /tmp/bin; mount -t proc none /proc; /tmp/bin/discover --via sim",
    }))


@pytest.fixture(scope="module")
def roce(kernel, unpacked, require, tmp_path_factory):
    """With a software RoCE device, which iproute2's rdma creates."""
    require("rdma")
    tree = shell_image(kernel, tmp_path_factory.mktemp("roce"), {
        "device": "ibx-load-modules && ip link set dummy0 up && rdma link add rxe0 type rxe netdev dummy0",
        "umad": "ls /dev/infiniband",
        "ports": "ibx ports",
        "discover": "ibnetdiscover --via rxe0",
        "default-port": "ibnetdiscover",
        "gate": "ibx ports --wait 0.2",
        "sockets-before": "cat /proc/net/netlink",
        "acmd": f"acmd -P >acmd.log 2>&1 & {UNTIL_LISTENING}",
        "sockets": "cat /proc/net/netlink",
        "log": "cat acmd.log",
    })
    program = shutil.which("rdma")
    shutil.copy(program, tree / "usr/bin")
    for library in re.findall(r"/\S+", subprocess.check_output(["ldd", program], text=True)):
        (tree / library[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(library, tree / library[1:])
    return boot(kernel, unpacked, tree, "-m", "crc32_generic", "-m", "rdma_rxe", "-m", "dummy")


def test_the_image_has_no_shared_library(bare):
    assert output_of(bare["libraries"]) == ""


@pytest.mark.parametrize("name, text, times", [
    ("ibnetdiscover", "\nSwitch\t", 20), ("discover", "Ca\t", 16), ("smpquery", "PortGuid:", 1),
    ("perfquery", "PortXmitData:", 1), ("saquery", "NodeRecord dump", 36)])
def test_applets_run_by_their_link_names(bare, name, text, times):
    assert output_of(bare[name]).count(text) == times


def test_acmd_answers_ib_acme(bare):
    output_of(bare["acmd"])
    assert re.search(r"dlid: 7\n", output_of(bare["ib_acme"]))


def test_the_gate_names_the_missing_driver(bare):
    assert bare["no-driver"].status == 1 and "driver" in bare["no-driver"].output


def test_the_host_check_runs_and_keeps_its_state(bare):
    assert re.match(r"(?s)IB adapter missing.*\.last", output_of(bare["host"]))


def test_the_modules_load_and_may_be_loaded_again(bare):
    assert {"ib_core", "ib_umad", "mlx5_ib", "mlx4_ib"} <= set(output_of(bare["load"]).split())


def test_install_works_without_proc(bare):
    assert "Switch\t" in output_of(bare["install"])


def test_a_roce_device_is_listed(roce):
    output_of(roce["device"])
    assert "umad0" in output_of(roce["umad"])
    assert re.search(r"rxe0.*Ethernet", output_of(roce["ports"]))


@pytest.mark.parametrize("name", ["discover", "default-port", "gate"])
def test_an_ethernet_port_has_no_subnet_to_manage(roce, name):
    assert roce[name].status != 0 and re.search("Ethernet.*no subnet", roce[name].output)


def test_acmd_joins_the_rdma_netlink_group(roce):
    def members(step):
        rows = [line.split() for line in output_of(roce[step]).splitlines()]
        return [row for row in rows if (row[1], row[3]) == (NETLINK_RDMA, PATH_REQUEST_GROUP)]

    output_of(roce["acmd"])
    assert (len(members("sockets-before")), len(members("sockets"))) == (0, 1)
    assert "skipping rxe0:1, an Ethernet port" in roce["log"].output


def test_ibx_cpio_names_what_is_missing(kernel, unpacked, tmp_path):
    archive = tmp_path / "ibx.cpio.gz"
    assert "9.9 has no modules.dep" in ibx_cpio(kernel, unpacked, "-k", "9.9", archive).stderr
    refused = ibx_cpio(kernel, unpacked, "-r", kernel.root, "-k", kernel.version, "-m", "absent", archive)
    assert refused.returncode == 1 and "no module absent" in refused.stderr
    assert not archive.exists()
    assert ibx_cpio(kernel, unpacked, "-k", "none", archive).returncode == 0
    listing = subprocess.check_output(f"zcat {archive} | cpio --quiet -t", shell=True, text=True)
    assert "usr/bin/ibx\n" in listing and "modules" not in listing
