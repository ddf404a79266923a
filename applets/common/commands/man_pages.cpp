#include "applets/common/commands/manual.h"
#include "base/text.h"

namespace ibx::manual {
namespace {

using applets::CommandLine;

// Text that roff takes literally.
std::string roff(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '.' && (escaped.empty() || escaped.back() == '\n')) escaped += "\\&";
    switch (letter) {
      case '\\':
        escaped += "\\e";
        break;
      case '-':
        escaped += "\\-";
        break;
      case '\'':
        escaped += "\\(aq";
        break;
      default:
        escaped += letter;
    }
  }
  return escaped;
}

void print_heading(Output& page, std::string_view name, std::string_view summary) {
  page.print(".TH {} 1 \"\" \"ibx {}\" \"InfiniBand fabric tools\"\n.nh\n.ad l\n", roff(name), IBX_VERSION);
  page.print(".SH NAME\n{} \\- {}\n", roff(name), roff(summary));
}

void print_option(Output& page, const CommandLine::Option& option) {
  page.print(".TP\n\\fB{}\\fR", roff(join(option.names, ", ")));
  if (option.takes == CommandLine::Takes::value) page.print(" \\fI{}\\fR", roff(option.value_name));
  if (option.takes == CommandLine::Takes::optional_value) page.print(" [\\fI{}\\fR]", roff(option.value_name));
  page.print("\n{}\n", roff(option.help));
}

// A line that begins with a blank is part of a table, and keeps its layout.
void print_notes(Output& page, std::string_view notes) {
  page.write(".SH NOTES\n");
  for (const std::string_view line : split(trim(notes), '\n')) {
    if (line.empty()) {
      page.write(".PP\n");
    } else if (line.starts_with(' ')) {
      page.print(".nf\n{}\n.fi\n", roff(line));
    } else {
      page.print("{}\n", roff(line));
    }
  }
}

}  // namespace

std::string applet_page(const DeclaredApplet& declared) {
  const applets::Applet& applet = *declared.applet;
  const CommandLine& line = declared.line;
  const std::string operands = roff(line.operands().synopsis);
  Output page;
  print_heading(page, fmt::format("ibx-{}", applet.name), applet.summary);
  page.print(".SH SYNOPSIS\n\\fBibx {}\\fR [\\fIOPTION\\fR]... {}\n", applet.name, operands);
  if (!applet.alias.empty()) page.print(".br\n\\fB{}\\fR [\\fIOPTION\\fR]... {}\n", applet.alias, operands);
  if (!operands.empty()) page.print(".SH OPERANDS\n.TP\n.I {}\n{}\n", operands, roff(line.operands().help));
  page.write(".SH OPTIONS\n");
  for (const auto& option : line.options()) {
    if (option.is_listed()) print_option(page, option);
  }
  if (!line.notes().empty()) print_notes(page, line.notes());
  if (!line.examples().empty()) page.write(".SH EXAMPLES\n");
  for (const auto& example : line.examples()) {
    page.print(".TP\n\\fBibx {} {}\\fR\n{}\n", applet.name, roff(example.arguments), roff(example.meaning));
  }
  page.write(".SH SEE ALSO\n.BR ibx (1)\n");
  return page.text();
}

std::string main_page(std::span<const DeclaredApplet> all) {
  Output page;
  print_heading(page, "ibx", "InfiniBand fabric tools in one static binary");
  page.write(
      ".SH SYNOPSIS\n\\fBibx\\fR \\fIAPPLET\\fR [\\fIARGUMENT\\fR]...\n.br\n"
      "\\fBibx\\fR \\fB\\-\\-help\\fR | \\fB\\-\\-list\\fR | \\fB\\-\\-version\\fR | \\fB\\-\\-manual\\fR \\fIDIR\\fR\n"
      ".SH DESCRIPTION\nibx runs the applet whose name it was called by, or else the one that its first argument "
      "names. A unique prefix of a long option is enough, the last value wins, and a usage error exits with 2.\n"
      ".SH APPLETS\n");
  for (const DeclaredApplet& declared : all) {
    page.print(".TP\n.BR ibx\\-{} (1)\n{}\n", declared.applet->name, roff(declared.applet->summary));
  }
  page.write(".SH ENVIRONMENT\n.TP\n.B IBX_VIA\nThe port to use where \\fB\\-\\-via\\fR is not given.\n");
  return page.text();
}

}  // namespace ibx::manual
