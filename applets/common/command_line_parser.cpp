// CommandLine::parse: CLI11, behind the habits of getopt_long that it lacks. This is the only file that includes it.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <array>
#include <set>

#include "applets/common/command_line.h"
#include "applets/common/suggestion.h"
#include "base/text.h"

namespace ibx::applets {
namespace {

using Option = CommandLine::Option;
using Takes = CommandLine::Takes;

// The options that ibx gives to clones of stock tools.
constexpr auto added_to_clones =
    std::to_array<std::string_view>({"--via", "--json", "--from", "--source", "--only", "--keys", "--force", "--format",
                                     "--strict", "--retries", "--pkey-idx", "--fabric", "--interval", "--count",
                                     "--maxsmps", "--sample", "--sample-result", "--classportinfo", "--credit-loops"});

struct Named {
  const Option* option;
  std::string name;
};

// Finds options by name, or by a prefix of a long name.
class OptionNames {
 public:
  OptionNames(std::span<const Option> options, bool is_clone) : is_clone_(is_clone) {
    for (const Option& option : options) {
      for (const std::string& name : option.names) all_.push_back({&option, name});
    }
  }

  [[nodiscard]] Result<Named> find(const std::string& typed) const {
    if (const auto exact = std::ranges::find(all_, typed, &Named::name); exact != all_.end()) return *exact;
    if (!typed.starts_with("--")) return usage_error("there is no option {}", typed);
    std::vector<Named> fits = all_;
    std::erase_if(fits, [](const Named& each) { return !each.name.starts_with("--"); });
    const std::vector<std::string> long_names = names_of(fits);
    std::erase_if(fits, [&](const Named& each) { return !each.name.starts_with(typed); });
    if (fits.empty()) return usage_error("there is no option {}{}", typed, did_you_mean(typed, long_names));

    const auto is_added = [](const Named& each) {
      return each.option->is_added || std::ranges::count(added_to_clones, each.name) != 0;
    };
    if (is_clone_ && !std::ranges::all_of(fits, is_added)) std::erase_if(fits, is_added);
    const auto same_option = [](const Named& a, const Named& b) { return a.option == b.option; };
    fits.erase(std::unique(fits.begin(), fits.end(), same_option), fits.end());
    if (fits.size() == 1) return fits.front();
    return usage_error("{} is ambiguous: it could be {}", typed, join(names_of(fits), " or "));
  }

 private:
  static std::vector<std::string> names_of(std::span<const Named> options) {
    std::vector<std::string> names(options.size());
    std::ranges::transform(options, names.begin(), &Named::name);
    return names;
  }

  std::vector<Named> all_;
  bool is_clone_;
};

struct SpeltOut {
  std::vector<std::string> words;
  // CLI11 compares each option that it is given with all before it, which for a whole applet is most of a short run.
  std::set<const Option*> used;
};

// Adds a word of options to `line`, and gives the option, if any, whose value is still to come.
// CLI11 knows no abbreviations, takes "--name=" for "--name", and lets a flag have a value.
Result<std::optional<Named>> add_option_word(const OptionNames& names, const std::string& word, SpeltOut& line) {
  auto& [words, used] = line;
  if (!word.starts_with("--")) {
    words.push_back(word);
    for (size_t at = 1; at < word.size(); ++at) {
      const Named letter = IBX_TRY(names.find({'-', word[at]}));
      used.insert(letter.option);
      if (letter.option->takes != Takes::nothing) return at + 1 == word.size() ? std::optional(letter) : std::nullopt;
    }
    return std::nullopt;
  }
  const size_t equals = word.find('=');
  const Named named = IBX_TRY(names.find(word.substr(0, equals)));
  const bool is_flag = named.option->takes == Takes::nothing;
  words.push_back(named.name);
  used.insert(named.option);
  if (equals == std::string::npos) return is_flag ? std::nullopt : std::optional(named);
  if (is_flag) return usage_error("{} takes no value", named.name);
  words.push_back(word.substr(equals + 1));
  return std::nullopt;
}

// The words as CLI11 needs them: long names in full, and an empty value where an optional one was left out.
Result<SpeltOut> spell_out(const OptionNames& names, std::span<const std::string> typed) {
  SpeltOut line;
  std::vector<std::string>& words = line.words;
  auto next = typed.begin();
  while (next != typed.end() && *next != "--") {
    const std::string& word = *next++;
    if (word.size() < 2 || word[0] != '-') {
      words.push_back(word);
      continue;
    }
    const std::optional<Named> open = IBX_TRY(add_option_word(names, word, line));
    if (open) {
      const bool is_needed = open->option->takes == Takes::value;
      const bool is_given = next != typed.end() && (is_needed || !next->starts_with('-'));
      if (is_needed && !is_given) return usage_error("{} needs a value: {}", open->name, open->option->value_name);
      words.push_back(is_given ? *next++ : "");
    }
    if (!word.starts_with("--")) continue;
    const Named named = IBX_TRY(names.find(word.substr(0, word.find('='))));
    while (named.option->takes_several && next != typed.end() && !next->starts_with('-')) {
      words.insert(words.end(), {named.name, *next++});
    }
  }
  words.insert(words.end(), next, typed.end());
  return line;
}

Result<> check_operand_count(const CommandLine::Operands& operands, std::span<const std::string> words) {
  if (words.size() > operands.at_most) return usage_error("unexpected argument '{}'", words[operands.at_most]);
  if (words.size() < operands.at_least) return usage_error("too few arguments: expected {}", operands.synopsis);
  return {};
}

}  // namespace

Result<CommandLine::Outcome> CommandLine::parse(std::span<const std::string> arguments) {
  add_standard_options();
  auto [words, used] = IBX_TRY(spell_out(OptionNames(options_, is_clone_), arguments));
  std::reverse(words.begin(), words.end());

  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  Result<> first_failure;
  for (const Option* option : used) {
    const Option& each = *option;
    const auto on_value = [&each, &first_failure](const CLI::results_t& values) {
      const Result<> handled = each.handler(values.back());
      if (!handled && first_failure) first_failure = usage_error("{}: {}", each.names.back(), handled.error().message);
      return true;
    };
    app.add_option(join(each.names, ","), on_value)
        ->expected(each.takes == Takes::nothing ? 0 : 1)
        ->take_last()
        ->trigger_on_parse();
  }
  try {
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    return usage_error("{}", error.what());
  }
  if (outcome_ != Outcome::run) return outcome_;
  IBX_TRY(first_failure);

  std::vector<std::string> found = app.remaining();
  if (const auto end_of_options = std::ranges::find(found, "--"); end_of_options != found.end())
    found.erase(end_of_options);
  IBX_TRY(check_operand_count(operands_, found));
  if (operands_.words != nullptr) *operands_.words = std::move(found);
  return outcome_;
}

}  // namespace ibx::applets
