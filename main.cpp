// Picks an applet by the name that the program was called by, else by its first argument.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <exception>
#include <utility>
#include <vector>

#include "applet_list.h"
#include "applets/common/applet.h"
#include "applets/common/commands/lacking_tools.h"
#include "applets/common/commands/manual.h"
#include "applets/common/process_arguments.h"
#include "applets/common/suggestion.h"
#include "base/text.h"

namespace ibx::applets {

#define IBX_DECLARE_APPLET(name) \
  namespace name {               \
  extern const Applet applet;    \
  }
IBX_FOR_EACH_APPLET(IBX_DECLARE_APPLET)

namespace {

#define IBX_APPLET_ADDRESS(name) &name::applet,
constexpr std::array applet_table{IBX_FOR_EACH_APPLET(IBX_APPLET_ADDRESS)};

const Applet* find_applet(std::string_view name) {
  const auto* found = std::find_if(applet_table.begin(), applet_table.end(), [name](const Applet* applet) {
    return !name.empty() && (applet->name == name || applet->alias == name);
  });
  return found == applet_table.end() ? nullptr : *found;
}

std::vector<std::string> applet_names() {
  std::vector<std::string> names;
  for (const Applet* applet : applet_table) {
    names.emplace_back(applet->name);
    if (!applet->alias.empty()) names.emplace_back(applet->alias);
  }
  std::sort(names.begin(), names.end());
  return names;
}

// In the order of HelpGroup.
constexpr std::array questions{"What is wrong?",
                               "Why is it slow?",
                               "What is there, and what has changed?",
                               "Is this host or port ready?",
                               "Who can reach whom?",
                               "How do programs get their paths?",
                               "How do I install it?"};
static_assert(questions.size() == static_cast<size_t>(HelpGroup::stock_tools));

void print_applets(Output& out) {
  const auto print = [&out](std::string_view name, std::string_view text) { out.print("  {:<13} {}\n", name, text); };
  std::vector<std::string> stock_names = applet_names();
  for (size_t group = 0; group < questions.size(); ++group) {
    bool has_heading = false;
    for (const Applet* applet : applet_table) {
      if (applet->group != static_cast<HelpGroup>(group)) continue;
      if (!std::exchange(has_heading, true)) out.print("\n{}\n", questions.at(group));
      print(applet->name, applet->summary);
      std::erase(stock_names, applet->name);
    }
  }
  if (!stock_names.empty()) out.write("\nIn place of the stock tools:\n");
  for (const std::string& name : stock_names) {
    const Applet& applet = *find_applet(name);
    print(name, name == applet.name ? std::string(applet.summary) : fmt::format("The same as {}", applet.name));
  }
}

void print_overview(Output& out) {
  out.write("ibx manages InfiniBand fabrics.\n\nUsage: ibx APPLET [OPTIONS], or call it by an applet's name\n");
  out.write("       ibx --help | --version | --list | --manual DIR\n");
  print_applets(out);
  out.write(
      "\nExamples:\n"
      "  ibx discover --via sim          Try it on a simulated fabric, with no hardware\n"
      "  ibx check --via all             Say what is wrong with each fabric that this host is on\n"
      "  ibx perfquery --via mlx5_0:2    Read the counters of one local port\n"
      "  ibx --manual /usr/local/share   Install the manual pages and bash's completion\n"
      "  ibx APPLET --help               Show an applet's options and examples\n");
}

int write_manual(std::span<const std::string> folders, const Context& context) {
  if (folders.size() != 1 || folders[0].empty() || folders[0].starts_with('-')) {
    context.report("--manual needs one folder, such as /usr/local/share");
    return exit_usage;
  }
  const Result<> written = manual::write_all(applet_table, folders[0]);
  if (!written) context.report(written.error().message);
  return written ? 0 : 1;
}

// What ibx does when no applet is named.
int run_top_level(std::string_view word, Context& context) {
  const auto abbreviates = [word](std::string_view option) { return word.size() > 2 && option.starts_with(word); };
  if (word.empty() || word == "help" || word == "-h" || abbreviates("--help")) {
    print_overview(context.out);
  } else if (word == "-V" || abbreviates("--version")) {
    context.out.write("ibx " IBX_VERSION "\n");
  } else if (abbreviates("--list")) {
    for (const std::string& name : applet_names()) context.out.print("{}\n", name);
  } else {
    context.report(word.starts_with('-')
                       ? fmt::format("name an applet before {}", word)
                       : fmt::format("there is no applet '{}'{}", word, did_you_mean(word, applet_names())));
    context.err.write("Try 'ibx --help'.\n");
    return exit_usage;
  }
  const Result<> written = context.out.flush();
  if (!written) context.report(written.error().message);
  return written ? 0 : 1;
}

// Otherwise a socket or device would get the number of a closed stream, and with it our output. The root folder is
// there even where /dev is not, and writing to it fails as it does on a closed descriptor.
void occupy_closed_streams() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(fd, F_GETFD) < 0) open("/", O_RDONLY);  // NOLINT(android-cloexec-open): takes the lowest free number
  }
}

int dispatch(std::vector<std::string> words, Context& context) {
  const std::string called_as = context.argv0.substr(context.argv0.rfind('/') + 1);
  if (const Applet* applet = find_applet(called_as)) {
    context.program = called_as;
    return run_applet(*applet, words, context);
  }
  if (words.size() == 2 && words[0] == "help") words = {words[1], "--help"};
  const std::string first = words.empty() ? "" : words[0];
  for (const std::string& name : {called_as, first}) {
    if (const auto advice = advice_on_lacking_tool(name)) {
      context.report(*advice);
      return exit_usage;
    }
  }
  if (first == "--manual") return write_manual(std::span(words).subspan(1), context);
  const Applet* applet = find_applet(first);
  if (applet == nullptr) return run_top_level(first, context);
  context.program = "ibx " + first;
  return run_applet(*applet, std::span(words).subspan(1), context);
}

}  // namespace
}  // namespace ibx::applets

int main(int argc, char** argv) {
  ibx::applets::occupy_closed_streams();
  ibx::Output out(STDOUT_FILENO);
  ibx::Output err(STDERR_FILENO);
  int status = 255;
  try {
    const auto loop = ibx::make_asio_loop();
    ibx::applets::Context context{"ibx", argc > 0 ? argv[0] : "", ibx::applets::applet_table, out, err, *loop};
    status = ibx::applets::dispatch(ibx::applets::take_process_arguments(argc, argv), context);
  } catch (const std::exception& error) {  // out of memory or descriptors
    err.write("ibx: ");
    err.write(error.what());
    err.write("\n");
  }
  (void)err.flush();
  return status;
}
