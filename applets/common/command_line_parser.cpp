// CommandLine::parse: CLI11, mended where it departs from getopt_long. This is the only file that includes it.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "applets/common/command_line.h"
#include "applets/common/suggestion.h"
#include "base/text.h"

namespace ibx::applets {
namespace {

using Option = CommandLine::Option;
using Takes = CommandLine::Takes;

// CLI11 reads brackets, "%%", "++" and empty words as syntax. It leaves a word that begins with this alone.
constexpr char verbatim_mark = ':';

struct Named {
  const Option* option;
  std::string name;
};

// Finds an option by its name, or by a prefix that fits one option only.
Result<Named> find_option(std::span<const Option> options, const std::string& typed) {
  std::vector<Named> candidates;
  std::vector<std::string> long_names;
  for (const Option& option : options) {
    for (const std::string& name : option.names) {
      if (name == typed) return Named{&option, name};
      if (!typed.starts_with("--") || !name.starts_with("--")) continue;
      long_names.push_back(name);
      if (name.starts_with(typed) && (candidates.empty() || candidates.back().option != &option)) {
        candidates.push_back({&option, name});
      }
    }
  }
  if (candidates.size() == 1) return candidates.front();
  if (candidates.empty()) return usage_error("there is no option {}{}", typed, did_you_mean(typed, long_names));
  // Scripts for the stock tools abbreviate --verbose and --version, and --via must not spoil that.
  std::erase_if(candidates, [](const Named& candidate) { return candidate.name == "--via"; });
  if (candidates.size() == 1) return candidates.front();
  std::vector<std::string> names(candidates.size());
  std::transform(candidates.begin(), candidates.end(), names.begin(), [](const Named& each) { return each.name; });
  return usage_error("{} is ambiguous: it could be {}", typed, join(names, " or "));
}

// Rewrites the words so that each option has its full name and a word of its own, followed by its marked value.
class Normaliser {
 public:
  Normaliser(std::span<const Option> options, std::span<const std::string> words) : options_(options), rest_(words) {}

  Result<std::vector<std::string>> run() {
    for (bool options_ended = false; !rest_.empty();) {
      const std::string word = take();
      if (options_ended || word.size() < 2 || word[0] != '-') {
        normal_.push_back(verbatim_mark + word);
      } else if (word == "--") {
        options_ended = true;
      } else {
        IBX_TRY(word[1] == '-' ? long_option(word) : short_options(word));
      }
    }
    return std::move(normal_);
  }

 private:
  std::string take() {
    std::string word = rest_.front();
    rest_ = rest_.subspan(1);
    return word;
  }

  Result<> long_option(const std::string& word) {
    const size_t equals = word.find('=');
    const Named named = IBX_TRY(find_option(options_, word.substr(0, equals)));
    return emit(named, equals == std::string::npos ? std::nullopt : std::optional(word.substr(equals + 1)));
  }

  Result<> short_options(const std::string& word) {
    for (size_t at = 1; at < word.size(); ++at) {
      const Named named = IBX_TRY(find_option(options_, {'-', word[at]}));
      if (named.option->takes != Takes::nothing && at + 1 < word.size()) return emit(named, word.substr(at + 1));
      IBX_TRY(emit(named, std::nullopt));
    }
    return {};
  }

  Result<> emit(const Named& named, std::optional<std::string> value) {
    const Takes takes = named.option->takes;
    if (takes == Takes::nothing && value) return usage_error("{} takes no value", named.name);
    if (takes != Takes::nothing && !value && !rest_.empty()) {
      if (takes == Takes::value || !rest_.front().starts_with('-')) value = take();
    }
    if (takes == Takes::value && !value)
      return usage_error("{} needs a value: {}", named.name, named.option->value_name);
    // Spelled by position, since CLI11 refuses some of the stock names, such as -1.
    normal_.push_back(fmt::format("--o{}={}{}", named.option - options_.data(), verbatim_mark, value.value_or("")));
    return {};
  }

  std::span<const Option> options_;
  std::span<const std::string> rest_;
  std::vector<std::string> normal_;
};

Result<> check_operand_count(const CommandLine::Operands& operands, std::span<const std::string> words) {
  if (words.size() > operands.at_most) return usage_error("unexpected argument '{}'", words[operands.at_most]);
  if (words.size() < operands.at_least) return usage_error("too few arguments: expected {}", operands.synopsis);
  return {};
}

}  // namespace

Result<CommandLine::Outcome> CommandLine::parse(std::span<const std::string> arguments) {
  add_standard_options();
  std::vector<std::string> words = IBX_TRY(Normaliser(options_, arguments).run());
  std::reverse(words.begin(), words.end());

  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  Result<> first_failure;
  for (const Option& each : options_) {
    const auto on_value = [&each, &first_failure](const CLI::results_t& values) {
      const Result<> handled = each.handler(std::string_view(values.back()).substr(1));
      if (!handled && first_failure) first_failure = usage_error("{}: {}", each.names.back(), handled.error().message);
      return true;
    };
    app.add_option(fmt::format("--o{}", &each - options_.data()), on_value)->take_last()->trigger_on_parse();
  }
  try {
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    return usage_error("{}", error.what());
  }
  if (outcome_ != Outcome::run) return outcome_;
  IBX_TRY(first_failure);

  std::vector<std::string> found = app.remaining();
  for (std::string& word : found) word.erase(0, 1);
  IBX_TRY(check_operand_count(operands_, found));
  if (operands_.words != nullptr) *operands_.words = std::move(found);
  return outcome_;
}

}  // namespace ibx::applets
