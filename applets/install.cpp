#include <algorithm>
#include <array>

#include "applets/common/applet.h"
#include "install/installer.h"

namespace ibx::applets::install {
namespace {

// Scripts count on these links when install succeeds, and on its success whatever else the folder holds.
constexpr std::array<std::string_view, 9> required_links{"ibnetdiscover", "perfquery", "saquery", "smpquery", "ibacm",
                                                         "ib_acme",       "discover",  "acme",    "acmd"};

std::vector<std::string> links_for(std::span<const Applet* const> built_in) {
  std::vector<std::string> links;
  for (const Applet* each : built_in) {
    if (!each->alias.empty()) links.emplace_back(each->alias);
    if (each->own_link == OwnLink::yes) links.emplace_back(each->name);
  }
  return links;
}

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

  Result<int> run(Context& context) override {
    wanted_.binary = running_binary();
    wanted_.folder = folders_.front();
    for (const std::string& name : links_for(context.applets)) {
      (std::ranges::count(required_links, name) != 0 ? wanted_.links : wanted_.optional_links).push_back(name);
    }
    const auto files = IBX_TRY(install_binary(wanted_));
    for (const InstalledFile& file : files) {
      if (file.outcome == InstalledFile::Outcome::left_foreign) {
        context.report(fmt::format("left {} as it is, because it is not ibx; remove it or use --force", file.path));
      } else if (verbose_) {
        context.out.print("{} {}\n", file.outcome == InstalledFile::Outcome::made ? "made" : "kept", file.path);
      }
    }
    return exit_success;
  }

 private:
  Installation wanted_;
  std::vector<std::string> folders_;
  bool verbose_ = false;
};

}  // namespace

extern const Applet applet{"install", "", "Copy ibx into a folder, with links for the stock names", 1,
                           make_command<Install>};

}  // namespace ibx::applets::install
