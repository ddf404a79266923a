#include "applets/common/verdict_options.h"
#include "check/verdict_output.h"
#include "model/naming/host_list.h"
#include "model/naming/name_index.h"

namespace ibx::applets::audit {
namespace {

class AuditCommand final : public Command {
 public:
  void declare(CommandLine& line) override {
    line.option("--managers", "LIST", "The only nodes that may run a subnet manager: GUIDs, names or host ranges",
                [this](std::string_view list) -> Result<> {
                  const std::vector<std::string_view> items = split_host_list(list);
                  if (items.empty()) return usage_error("the list is empty");
                  for (const std::string_view item : items) IBX_TRY(expand_ranges(item));
                  criteria_.audit.managers.emplace_back(list);
                  return {};
                });
    line.file_name("--opensm-conf", "Also judge the keys and the trust model in this opensm.conf", opensm_path_);
    reporting_.declare(line);
    source_.declare(line);
    line.example("", "Say what a tenant could do to the fabric on the first active port");
    line.example("--via sim", "Audit the embedded demonstration fabric");
    line.example("--managers 'ufm[1-2]' --opensm-conf /etc/opensm/opensm.conf", "Audit the subnet managers too");
    line.notes(
        "It only reads, and tries no key. Exit status: 0 no findings, 1 findings, 2 usage, 3 no findings but "
        "something could not be checked.");
  }

  Result<Ending> run(Context& context) override {
    IBX_TRY(reporting_.prepare(source_));
    if (!opensm_path_.empty()) criteria_.audit.opensm = IBX_TRY(OpensmConfig::load(opensm_path_));
    criteria_.names = source_.names(context);
    const std::vector<Snapshot> snapshots = IBX_TRY(source_.take(context, ibx::check::AuditCriteria::parts()));
    note_absent_managers(context, snapshots);
    std::vector<ibx::check::Examination> examinations;
    examinations.reserve(snapshots.size());
    for (const Snapshot& snapshot : snapshots) {
      examinations.push_back(examine(snapshot, criteria_, {}, ibx::check::audit_rules));
    }
    const auto as_text = [&](Output& out, size_t i, const ibx::check::Verdict& verdict) {
      write_text(out, snapshots[i].via, verdict, /*with_counters=*/false);
    };
    return reporting_.report(context, source_, snapshots, std::move(examinations), {as_text});
  }

 private:
  // A standby manager may be down, so this is no error. But a misspelt name makes a manager look foreign.
  void note_absent_managers(const Context& context, std::span<const Snapshot> snapshots) const {
    if (criteria_.audit.managers.empty()) return;
    NameIndex names;
    for (const Snapshot& snapshot : snapshots) names.add(snapshot.graph(), criteria_.names);
    const auto found = names.select(criteria_.audit.managers);
    if (!found) context.report("--managers: " + found.error().message);
  }

  ibx::check::Criteria criteria_;
  std::string opensm_path_;
  VerdictOptions reporting_;
  FabricSource source_;
};

}  // namespace

extern const Applet applet{"audit",
                           "",
                           "Say what a tenant could do to a fabric, and which setting stops it",
                           judging_statuses,
                           make_command<AuditCommand>,
                           Links::none,
                           HelpGroup::tenants};

}  // namespace ibx::applets::audit
