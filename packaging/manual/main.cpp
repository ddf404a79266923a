// Writes man1/*.1 and completions/ibx below the current folder.
#include <vector>

#include "applet_list.h"
#include "base/file.h"
#include "packaging/manual/manual.h"

#define IBX_DECLARE_SUBJECT(name) \
  namespace ibx::applets::name {  \
  extern const Applet applet;     \
  }
IBX_FOR_EACH_APPLET(IBX_DECLARE_SUBJECT)

namespace ibx::manual {
namespace {

#define IBX_SUBJECT_ADDRESS(name) &applets::name::applet,
const std::initializer_list<const applets::Applet*> built_in{IBX_FOR_EACH_APPLET(IBX_SUBJECT_ADDRESS)};

Result<> write_all() {
  std::vector<Subject> subjects;
  for (const applets::Applet* applet : built_in) {
    Subject& subject = subjects.emplace_back(Subject{applet, applet->make()});
    subject.command->declare(subject.line);
    subject.line.add_standard_options();
    IBX_TRY(replace_file(fmt::format("man1/ibx-{}.1", applet->name), applet_page(subject)));
  }
  IBX_TRY(replace_file("man1/ibx.1", main_page(subjects)));
  return replace_file("completions/ibx", bash_completion(subjects));
}

}  // namespace
}  // namespace ibx::manual

int main() {
  const auto written = ibx::manual::write_all();
  if (!written) fmt::print(stderr, "{}\n", written.error().message);
  return written ? 0 : 1;
}
