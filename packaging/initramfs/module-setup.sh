#!/bin/bash
# The dracut module: `dracut --add ibx` brings ibx, its links and the InfiniBand modules, and loads those at boot.
# shellcheck disable=SC2154  # dracut sets moddir and initdir

check() {
  return 255 # only on request
}

depends() {
  echo kernel-modules
}

installkernel() {
  local module
  mkdir -p "$initdir/etc/cmdline.d"
  while read -r module; do
    # An image is often built on a host that has no adapter.
    if hostonly='' instmods -c -s "$module"; then
      echo "rd.driver.pre=$module" >>"$initdir/etc/cmdline.d/90-ibx.conf"
    fi
  done <"$moddir/modules"
}

install() {
  # dracut leaves /usr/local out of the PATH. Stock tools that another module brought give way.
  PATH=/usr/local/bin:$PATH ibx install --force "$initdir/usr/bin" || exit 1
}
