"""dracut and initramfs-tools build an image from the installed package, and that image boots."""

import os
import shutil
import subprocess

import pytest

from machine import output_of, script_of

STEPS = {"modules": "cat /proc/modules", "discover": "discover --via sim",
         "link": "readlink /usr/bin/ibnetdiscover && readlink /usr/bin/ibstat"}
UNITS = ["ibx-acmd.service", "ibx-acmd.socket", "ibx-exporter.service"]
SERVICE_STEPS = {
    "device": "modprobe -a crc32_generic rdma_rxe && modprobe dummy numdummies=1 && busybox ip link set dummy0 up && "
              "rdma link add rxe0 type rxe netdev dummy0",
    "start": "systemctl start ibx-acmd.socket ibx-exporter",
    "ib_acme": "ib_acme -f l -d 7",
    "reload": "systemctl reload ibx-acmd && ib_acme -f l -d 7",
    "metrics": "for i in $(busybox seq 30); do busybox wget -q -O - http://127.0.0.1:9315/metrics | grep -m 1 leaf "
               "&& exit; sleep 1; done; exit 1",
    "stop": "systemctl is-active ibx-acmd ibx-exporter && systemctl stop ibx-acmd ibx-exporter",
    "results": "systemctl show -p Result -p NRestarts ibx-acmd ibx-exporter",
    "journal": "journalctl --no-pager -u 'ibx-*'",
}
# The fabric is the embedded one, so a shell shows that the sandbox lets a real umad device be opened.
DROP_IN = """[Service]
Environment=IBX_VIA=sim:fattree:4
ExecStartPre=sh -c 'exec 3<>/dev/infiniband/umad0'
"""


def run_as_if_installed(unpacked, kernel, scratch, *command):
    """The command sees the package and the boot files in /usr and /boot. Nothing else on the machine does."""
    mounts = 'mount -n -t overlay overlay -o "lowerdir=$1/usr:$2/usr:/usr" /usr && mount -n --bind "$2/boot" /boot'
    subprocess.run(["unshare", "--mount", "--map-root-user", "sh", "-c", mounts + ' && shift 2 && exec "$@"', "-",
                    unpacked, kernel.root, *command], check=True, env=os.environ | {"TMPDIR": str(scratch)})


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


@pytest.fixture(scope="module")
def dracut(unpacked, kernel, require, tmp_path_factory):
    """With systemd, as dracut's images usually are, and with the package's units."""
    require("systemctl", "rdma")
    folder = tmp_path_factory.mktemp("dracut")
    extra, image = folder / "extra", folder / "dracut.img"
    units = extra / "etc/systemd/system"
    write(extra / "steps.sh", script_of(STEPS | SERVICE_STEPS))
    write(units / "steps.service", "[Unit]\nAfter=dracut-pre-udev.service\n[Service]\nExecStart=sh /steps.sh\n")
    write(units / "ibx-.service.d/test.conf", DROP_IN)
    (extra / "var/log").mkdir(parents=True)
    programs = ["busybox", "grep", "kill", "rdma", *(f"/usr/lib/systemd/system/{unit}" for unit in UNITS)]
    run_as_if_installed(unpacked, kernel, folder, "dracut", "--kver", kernel.version, "--no-hostonly",
                        "--conf", "/dev/null", "--confdir", folder, "--tmpdir", folder,
                        "--modules", "base systemd systemd-initrd dracut-systemd rootfs-block ibx",
                        "--drivers", "crc32_generic dummy rdma_rxe", "--filesystems", "squashfs",
                        "--no-early-microcode", "--no-compress", "--nostrip",
                        "--install", " ".join(programs), "--include", extra, "/", image)
    return kernel.boot(image, "root=/dev/none rd.systemd.wants=steps.service")


@pytest.fixture(scope="module")
def initramfs_tools(unpacked, kernel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("initramfs-tools")
    settings, image = shutil.copytree(kernel.root / "etc/initramfs-tools", folder / "settings"), folder / "tools.img"
    write(settings / "conf.d/small", "MODULES=list\nCOMPRESS=gzip\nCOMPRESSLEVEL=1\nRESUME=none\nFSTYPE=none\n")
    (settings / "hooks/ibx").symlink_to("/usr/share/ibx/initramfs/hook")
    script = settings / "scripts/init-premount/steps"
    write(script, '#!/bin/sh\n[ "$1" != prereqs ] || exit 0\n' + script_of(STEPS))
    script.chmod(0o755)
    run_as_if_installed(unpacked, kernel, folder, "mkinitramfs", "-d", settings, "-o", image, kernel.version)
    return kernel.boot(image, "root=/dev/none")


@pytest.mark.parametrize("tool", ["dracut", "initramfs_tools"])
def test_the_image_has_ibx_and_loads_the_modules(request, tool):
    steps = request.getfixturevalue(tool)
    assert {"ib_core", "ib_umad", "mlx5_ib", "mlx4_ib"} <= set(output_of(steps["modules"]).split())
    assert "Switch\t" in output_of(steps["discover"])
    assert output_of(steps["link"]) == "ibx\nibx\n"


def test_the_services_work_inside_their_sandboxes(dracut):
    journal = dracut["journal"].output
    assert {name: dracut[name].output for name in SERVICE_STEPS if dracut[name].status != 0} == {}, journal
    assert "dlid: 7\n" in dracut["ib_acme"].output
    assert "the socket from the service manager" in journal and "reloaded" in journal
    assert set(dracut["results"].output.split()) == {"Result=success", "NRestarts=0"}
