#include "applets/common/commands/manual.h"
#include "base/text.h"

namespace ibx::manual {
namespace {

constexpr std::string_view completion_script =
    R"script(# bash completion for ibx, generated from its option definitions.

_ibx_ports() {{
  local port
  for port in /sys/class/infiniband/*/ports/*; do
    [[ $port =~ infiniband/([^*]+)/ports/([0-9]+) ]] && echo "${{BASH_REMATCH[1]}}:${{BASH_REMATCH[2]}}"
  done
}}

_ibx() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} options='' choices=''
  case ${{COMP_WORDS[1]}} in
{cases}  esac
  if ((COMP_CWORD == 1)); then
    choices='{applets} --help --list --manual --version'
  elif [[ $previous == --via ]]; then
    choices="all sim $(_ibx_ports)"
  elif [[ $word == -* ]]; then
    choices=$options
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}}

complete -o default -F _ibx ibx
)script";

std::string case_for(const DeclaredApplet& declared) {
  std::vector<std::string> names;
  for (const auto& option : declared.line.options()) {
    if (option.is_listed()) names.insert(names.end(), option.names.begin(), option.names.end());
  }
  const applets::Applet& applet = *declared.applet;
  return fmt::format("    {}{}{}) options='{}' ;;\n", applet.name, applet.alias.empty() ? "" : " | ", applet.alias,
                     join(names, " "));
}

}  // namespace

std::string bash_completion(std::span<const DeclaredApplet> all) {
  std::vector<std::string> names;
  std::string cases;
  for (const DeclaredApplet& declared : all) {
    names.emplace_back(declared.applet->name);
    if (!declared.applet->alias.empty()) names.emplace_back(declared.applet->alias);
    cases += case_for(declared);
  }
  return fmt::format(completion_script, fmt::arg("cases", cases), fmt::arg("applets", join(names, " ")));
}

}  // namespace ibx::manual
