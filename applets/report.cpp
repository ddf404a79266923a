#include "applets/common/check_options.h"
#include "applets/common/output_files.h"
#include "applets/common/verdict_options.h"
#include "base/text.h"
#include "check/verdict_output.h"
#include "page/page.h"

namespace ibx::applets::report {
namespace {

using ibx::check::Verdict;

class ReportCommand final : public Command {
 public:
  void declare(CommandLine& line) override {
    options_.declare(line);
    reporting_.declare(line);
    reporting_.declare_hosts(line);
    reporting_.declare_csv(line);
    output_.declare(line);
    source_.declare(line);
    line.operands("FILE.html", "Where to write the page; - is standard output", files_, 1, 1);
    line.example("fabric.html", "Draw the fabric on the first active port, with its faults");
    line.example("demo.html --via sim --interval 1 --cables", "Draw the demonstration fabric, with load and optics");
    line.example("rack12.html --baseline rack12.csv --only-planned", "Add a punch list for the installer");
    line.example("case.html --from case.ibx", "Draw a saved fabric");
    line.notes("Exit status: as 'ibx check' has it, and 3 if the page could not be written.");
  }

  Result<Ending> run(Context& context) override {
    const std::string& path = files_.front();
    if (path.empty()) return usage_error("the name of the file is empty");
    if (path == "-" && (source_.json() || reporting_.has_own_format())) {
      return usage_error("the page takes standard output; name a file for it");
    }
    IBX_TRY(reporting_.prepare(source_));
    IBX_TRY(options_.prepare(context));
    for (const std::string& baseline : options_.baseline_paths()) output_.add_input(baseline);
    Inspection inspection = IBX_TRY(options_.inspect(context));
    const ibx::check::Conclusion conclusion = reporting_.conclude(inspection.examinations);
    Output html;
    for (const std::string& warning : write_page(html, page_of(inspection, conclusion.verdicts)))
      context.report(warning);
    if (path == "-") {
      for (const std::string& warning : conclusion.warnings) context.report(warning);
      context.out.write(html.text());
      return reporting_.outcome(conclusion.verdicts);
    }
    IBX_TRY(save(path, html.text()));
    const auto summary = [&](Output& out, size_t i, const Verdict& verdict) {
      out.print("{}: {}; see {}\n", without_controls(inspection.snapshots[i].via), summary_text(verdict),
                without_controls(path));
    };
    return reporting_.report(context, source_, inspection.snapshots, std::move(inspection.examinations), {summary});
  }

 private:
  [[nodiscard]] page::Page page_of(const Inspection& inspection, std::span<const Verdict> verdicts) const {
    const auto baselines = options_.baseline_paths();
    page::Page content{.missed_ports = source_.ports().missed_ports(),
                       .limit = options_.limit_text(),
                       .baselines = {baselines.begin(), baselines.end()},
                       .state_folder = state_folder_for(source_),
                       .written = wall_clock()};
    for (size_t i = 0; i < verdicts.size(); ++i) {
      content.fabrics.push_back({inspection.snapshots[i], verdicts[i], inspection.examinations[i].evidence.get(),
                                 inspection.unlimited.empty() ? nullptr : &inspection.unlimited[i]});
    }
    return content;
  }

  // Like metrics, a page must be current even when a fabric is out of reach, so it replaces a fuller one.
  [[nodiscard]] Result<> save(const std::string& path, std::string_view html) const {
    return output_.save(path, FileKind::page, [&html] { return std::exchange(html, {}); });
  }

  std::vector<std::string> files_;
  FabricSource source_;
  CheckOptions options_{source_};
  VerdictOptions reporting_;
  OutputFiles output_{source_};
};

}  // namespace

extern const Applet applet{"report",
                           "",
                           "Draw a fabric and its faults on one page of HTML",
                           judging_statuses,
                           make_command<ReportCommand>,
                           Links::none,
                           HelpGroup::faults};

}  // namespace ibx::applets::report
