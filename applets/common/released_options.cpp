#include "applets/common/released_options.h"

#include <algorithm>

#include "base/text.h"

namespace ibx::applets {
namespace {

struct ReleasedApplet {
  std::string_view name;
  std::string_view options;
};

constexpr ReleasedApplet released_applets[] = {
    {"acmd", "--daemon --foreground --systemd --addresses --options --run-dir --via --help --version"},
    {"acme",
     "--destination --source --format --cached --verify --count --counters --endpoints --service --timeout --json "
     "--write-addresses --write-options --folder --verbose --help --version"},
    {"check",
     "--baseline --expect --interval --threshold-file --thresholds --node-name-map --json --via --Ca --Card --Port "
     "--config --timeout --retries --m_key --errors --verbose --debug --help --version"},
    {"discover",
     "--ports --list --Hca_list --Switch_list --Router_list --grouping --full --max_hops --show --format --json "
     "--node-name-map --cache --load-cache --diff --diffcheck --outstanding_smps --maxsmps --strict --via --Ca "
     "--Card --Port --config --timeout --retries --m_key --errors --verbose --debug --help --version"},
    {"exporter",
     "--listen --once --textfile --interval --rediscover --error-details --node-name-map --via --Ca --Card --Port "
     "--config --timeout --retries --m_key --errors --verbose --debug --help --version"},
    {"install", "--hard --force --verbose --help --version"},
    {"perfquery",
     "--xmtsl --rcvsl --xmtdisc --rcverr --extended_speeds --oprcvcounters --flowctlcounters --vloppackets "
     "--vlopdata --vlxmitflowctlerrors --vlxmitcounters --swportvlcong --rcvcc --slrcvfecn --slrcvbecn --xmitcc "
     "--vlxmittimecc --smplctl --sample-result --classportinfo --extended --all_ports --loop_ports "
     "--reset_after_read --Reset_only --sample --fabric --interval --count --json --Lid --Guid --sm_port "
     "--node-name-map --via --Ca --Card --Port --config --timeout --retries --m_key --errors --verbose --debug "
     "--help --version"},
    {"ports",
     "--wait --expect --json --quiet --via --Ca --Card --Port --config --timeout --retries --m_key --errors "
     "--verbose --debug --help --version"},
    {"portstate",
     "--force --json --Direct --Lid --Guid --sm_port --node-name-map --via --Ca --Card --Port --config --timeout "
     "--retries --m_key --errors --verbose --debug --help --version"},
    {"saquery",
     "--N --list --L --l --G --O --U --s --g --m --c --p --x --S --I --src-to-dst --sgid-to-dgid --slid --dlid "
     "--sgid --dgid --service_id --reversible --numb_path --qos_class --pkey --sl --mtu --rate --pkt_lifetime "
     "--tclass --flow_label --hop_limit --mlid --mgid --gid --qkey --scope --join_state --proxy_join --smkey "
     "--node-name-map --show_keys --json --via --Ca --Card --Port --config --timeout --retries --m_key --errors "
     "--verbose --debug --help --version"},
    {"smpquery",
     "--combined --extended --show_keys --json --Direct --Lid --Guid --sm_port --node-name-map --via --Ca --Card "
     "--Port --config --timeout --retries --m_key --errors --verbose --debug --help --version"},
    {"top",
     "--interval --sort --filter --count --lines --batch --node-name-map --via --Ca --Card --Port --config "
     "--timeout --retries --m_key --errors --verbose --debug --help --version"},
};

}  // namespace

std::vector<std::string_view> released_options(std::string_view applet) {
  const auto* found = std::ranges::find(released_applets, applet, &ReleasedApplet::name);
  return found == std::end(released_applets) ? std::vector<std::string_view>() : split_words(found->options);
}

}  // namespace ibx::applets
