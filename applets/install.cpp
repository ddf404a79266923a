#include "applets/common/applet.h"
#include "install/installer.h"

namespace ibx::applets::install {
namespace {

class Install : public Command {
 public:
  void declare(CommandLine& line) override {
    line.flag("--hard", "Make hard links, not relative symbolic ones", wanted_.hard);
    line.flag("-f,--force", "Also replace files that are not ibx", wanted_.force);
    line.flag("-v,--verbose", "Name each file", verbose_);
    line.operands("DIR", "The folder for ibx and its links; it is made if it is missing", folders_, 1, 1);
    line.example("/usr/local/bin", "Put ibx ahead of the stock tools on the PATH");
    line.example("--hard image/usr/bin", "Add ibx to an image that is being built");
    line.notes(
        "The links have the names of the stock programs that ibx replaces, and discover, acme and acmd. Another "
        "version of ibx is replaced. If anything else is named ibx, ibnetdiscover, perfquery, saquery, smpquery, "
        "ibacm, ib_acme, discover, acme or acmd, nothing is changed. Under any other name it is left, with a note.");
  }

  Result<Ending> run(Context& context) override {
    wanted_.binary = running_binary();
    wanted_.folder = folders_.front();
    for (const Applet* each : context.applets) {
      if (each->links == Links::none) continue;
      std::vector<std::string>& links = each->links == Links::required ? wanted_.links : wanted_.optional_links;
      if (!each->alias.empty()) links.emplace_back(each->alias);
      links.emplace_back(each->name);
    }
    const auto files = IBX_TRY(install_binary(wanted_));
    for (const InstalledFile& file : files) {
      if (file.outcome == InstalledFile::Outcome::left_foreign) {
        context.report(fmt::format("left {} as it is, because it is not ibx; remove it or use --force", file.path));
      } else if (verbose_) {
        context.out.print("{} {}\n", file.outcome == InstalledFile::Outcome::made ? "made" : "kept", file.path);
      }
    }
    return RunOutcome::healthy;
  }

 private:
  Installation wanted_;
  std::vector<std::string> folders_;
  bool verbose_ = false;
};

}  // namespace

extern const Applet applet{"install",
                           "",
                           "Copy ibx into a folder, with links for the stock names",
                           plain_statuses,
                           make_command<Install>,
                           Links::none,
                           HelpGroup::setup};

}  // namespace ibx::applets::install
