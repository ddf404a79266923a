#include "applets/common/commands/manual.h"

#include <vector>

#include "base/file.h"

namespace ibx::manual {

Result<> write_all(std::span<const applets::Applet* const> built_in, const std::string& folder) {
  const std::string pages = folder + "/man/man1", completions = folder + "/bash-completion/completions";
  IBX_TRY(make_folders(pages));
  IBX_TRY(make_folders(completions));
  std::vector<DeclaredApplet> all;
  for (const applets::Applet* applet : built_in) {
    DeclaredApplet& declared = all.emplace_back(DeclaredApplet{applet, applet->make()});
    declared.command->declare(declared.line);
    declared.line.add_standard_options();
    IBX_TRY(replace_file(fmt::format("{}/ibx-{}.1", pages, applet->name), applet_page(declared)));
  }
  IBX_TRY(replace_file(pages + "/ibx.1", main_page(all)));
  return replace_file(completions + "/ibx", bash_completion(all));
}

}  // namespace ibx::manual
