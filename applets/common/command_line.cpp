#include "applets/common/command_line.h"

#include <algorithm>

#include "base/text.h"

namespace ibx::applets {

void CommandLine::add(std::string_view names, Takes takes, std::string_view value_name, std::string_view help,
                      Handler handler) {
  Option added{{}, takes, std::string(value_name), std::string(help), std::move(handler)};
  for (const std::string_view name : split(names, ',')) {
    if (!has(name)) added.names.emplace_back(name);
  }
  if (!added.names.empty()) options_.push_back(std::move(added));
}

bool CommandLine::has(std::string_view name) const {
  return std::any_of(options_.begin(), options_.end(), [name](const Option& known) {
    return std::find(known.names.begin(), known.names.end(), name) != known.names.end();
  });
}

void CommandLine::flag(std::string_view names, std::string_view help, std::function<void()> on_seen) {
  add(names, Takes::nothing, "", help, [on_seen = std::move(on_seen)](std::string_view) {
    on_seen();
    return Result<>();
  });
}

void CommandLine::flag(std::string_view names, std::string_view help, bool& seen) {
  flag(names, help, [&seen] { seen = true; });
}

void CommandLine::option(std::string_view names, std::string_view value_name, std::string_view help, Handler handler) {
  add(names, Takes::value, value_name, help, std::move(handler));
}

void CommandLine::option(std::string_view names, std::string_view value_name, std::string_view help,
                         std::string& value) {
  option(names, value_name, help, [&value](std::string_view typed) {
    value = typed;
    return Result<>();
  });
}

void CommandLine::optional_value(std::string_view names, std::string_view value_name, std::string_view help,
                                 Handler handler) {
  add(names, Takes::optional_value, value_name, help, std::move(handler));
}

void CommandLine::several_values(std::string_view names, std::string_view value_name, std::string_view help,
                                 std::vector<std::string>& values) {
  const size_t before = options_.size();
  option(names, value_name, help, [&values](std::string_view typed) {
    values.emplace_back(typed);
    return Result<>();
  });
  if (options_.size() != before) options_.back().takes_several = true;
}

void CommandLine::file_option(std::string_view names, std::string_view help, Handler take) {
  option(names, "FILE", help, [take = std::move(take)](std::string_view text) -> Result<> {
    if (text.empty()) return usage_error("the file name is empty");
    return take(text);
  });
}

void CommandLine::file_name(std::string_view names, std::string_view help, std::string& path) {
  file_option(names, help, [&path](std::string_view text) -> Result<> {
    if (!path.empty() && path != text) return usage_error("it takes one file, not both '{}' and '{}'", path, text);
    path = text;
    return {};
  });
}

void CommandLine::stock_file_name(std::string_view names, std::string_view help, std::string& path) {
  file_option(names, help, [&path](std::string_view text) {
    path = text;
    return Result<>();
  });
}

void CommandLine::file_names(std::string_view names, std::string_view help, std::vector<std::string>& paths) {
  file_option(names, help, [&paths](std::string_view text) {
    paths.emplace_back(text);
    return Result<>();
  });
}

void CommandLine::seconds(std::string_view names, std::string_view help, std::optional<Duration>& value) {
  option(names, "SECONDS", help, [&value](std::string_view typed) -> Result<> {
    value = IBX_TRY(parse_seconds(typed));
    return {};
  });
}

void CommandLine::number_in_range(std::string_view names, std::string_view value_name, std::string_view help,
                                  uint64_t least, uint64_t most, std::function<void(uint64_t)> store) {
  option(names, value_name, help, [least, most, store = std::move(store)](std::string_view typed) -> Result<> {
    const auto parsed = parse_u64(trim(typed));
    if (!parsed || *parsed < least || *parsed > most) {
      return usage_error("'{}' is not a number from {} to {}", typed, least, most);
    }
    store(*parsed);
    return {};
  });
}

void CommandLine::explain(std::string_view name, std::string_view help) {
  for (Option& each : options_) {
    if (std::ranges::count(each.names, name) != 0) each.help = help;
  }
}

void CommandLine::mark_as_added(std::string_view name) {
  for (Option& each : options_) each.is_added |= std::ranges::count(each.names, name) != 0;
}

void CommandLine::remove(std::string_view names) {
  for (const std::string_view name : split(names, ',')) {
    std::erase_if(options_, [name](const Option& each) { return std::ranges::count(each.names, name) != 0; });
  }
}

void CommandLine::hide(std::string_view names) {
  for (const std::string_view name : split(names, ',')) explain(name, "");
}

void CommandLine::operands(std::string_view synopsis, std::string_view help, std::vector<std::string>& words,
                           size_t at_least, size_t at_most) {
  operands_ = {std::string(synopsis), std::string(help), &words, at_least, at_most};
}

void CommandLine::example(std::string_view arguments, std::string_view meaning) {
  examples_.push_back({std::string(arguments), std::string(meaning)});
}

void CommandLine::notes(std::string_view text) {
  notes_ += fmt::format("{}{}\n", notes_.empty() ? "" : "\n", trim(text));
}

void CommandLine::add_standard_options() {
  flag("-h,--help", "Show this help", [this] { outcome_ = Outcome::help; });
  flag("-V,--version", "Show the version", [this] { outcome_ = Outcome::version; });
}

std::string CommandLine::help(std::string_view program, std::string_view summary) {
  add_standard_options();
  std::string text =
      fmt::format("{}\n\n{}\n", summary, trim(fmt::format("Usage: {} [OPTIONS] {}", program, operands_.synopsis)));
  if (!operands_.help.empty()) text += fmt::format("\n{}\n", operands_.help);
  text += "\nOptions:\n";
  for (const Option& each : options_) {
    if (!each.is_listed()) continue;
    constexpr size_t column = 30;
    std::string usage = join(each.names, ", ");
    if (each.takes == Takes::value) usage += " " + each.value_name;
    if (each.takes == Takes::optional_value) usage += " [" + each.value_name + "]";
    if (usage.size() > column) usage += "\n" + std::string(column + 2, ' ');
    text += fmt::format("  {:{}} {}\n", usage, column, each.help);
  }
  if (!notes_.empty()) text += "\n" + notes_;
  if (!examples_.empty()) text += "\nExamples:\n";
  for (const Example& each : examples_) {
    text += fmt::format("  {}\n      {}\n", trim(fmt::format("{} {}", program, each.arguments)), each.meaning);
  }
  return text;
}

Result<Duration> parse_seconds(std::string_view text) {
  constexpr double a_year = 365 * 24 * 3600;
  const auto seconds = parse_decimal(text);
  if (!seconds || *seconds < 0.001 || *seconds > a_year) {
    return usage_error("'{}' is not a number of seconds between 0.001 and a year", text);
  }
  return std::chrono::round<Duration>(std::chrono::duration<double>(*seconds));
}

}  // namespace ibx::applets
