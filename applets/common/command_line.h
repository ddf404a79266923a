#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/event_loop.h"
#include "base/result.h"

namespace ibx::applets {

// An applet's options, parsed as getopt_long would: a unique prefix of a long name is enough, a value may begin
// with a dash, options and operands mix, and handlers run in the order typed, so that the last value wins.
// -h/--help and -V/--version are added where the applet leaves those names free.
class CommandLine {
 public:
  using Handler = std::function<Result<>(std::string_view value)>;

  enum class Takes : uint8_t {
    nothing,
    value,
    optional_value,  // attached, or the next word unless that begins with a dash; else the handler gets ""
  };

  struct Option {
    std::vector<std::string> names;  // "-t", "--timeout"
    Takes takes;
    std::string value_name;
    std::string help;
    Handler handler;
    bool takes_several = false;
    bool is_added = false;  // other stock tools have it, but not this one

    [[nodiscard]] bool is_listed() const { return !help.empty(); }
  };

  struct Operands {
    std::string synopsis;  // "[ADDRESS [PORT]]"
    std::string help;
    std::vector<std::string>* words = nullptr;
    size_t at_least = 0, at_most = 0;
  };

  struct Example {
    std::string arguments;  // what follows the applet's name
    std::string meaning;
  };

  enum class Outcome : uint8_t { run, help, version };

  // `names` is a list such as "-t,--timeout". A name that is taken already is left out.
  // A handler's error is shown after the option's name.
  void flag(std::string_view names, std::string_view help, std::function<void()> on_seen);
  void flag(std::string_view names, std::string_view help, bool& seen);
  void option(std::string_view names, std::string_view value_name, std::string_view help, Handler handler);
  void option(std::string_view names, std::string_view value_name, std::string_view help, std::string& value);
  void optional_value(std::string_view names, std::string_view value_name, std::string_view help, Handler handler);
  // It takes every word up to the next option, so operands go before it. It may be repeated.
  void several_values(std::string_view names, std::string_view value_name, std::string_view help,
                      std::vector<std::string>& values);
  // All three refuse an empty name, as from a shell variable that is not set. This one also refuses a second file.
  void file_name(std::string_view names, std::string_view help, std::string& path);
  // As with the stock tool's option, the last file counts.
  void stock_file_name(std::string_view names, std::string_view help, std::string& path);
  void file_names(std::string_view names, std::string_view help, std::vector<std::string>& paths);
  // A positive number of seconds, which may have a fraction.
  void seconds(std::string_view names, std::string_view help, std::optional<Duration>& value);

  // A number as C writes it, which must fit `value`: a T or a std::optional<T>.
  template <typename T>
  void number(std::string_view names, std::string_view value_name, std::string_view help, T& value,
              uint64_t least = 0) {
    using Number = typename decltype(std::optional(value))::value_type;
    number_in_range(names, value_name, help, least, std::numeric_limits<Number>::max(),
                    [&value](uint64_t parsed) { value = static_cast<Number>(parsed); });
  }

  // Replaces the help of a shared option with what it does in this applet.
  void explain(std::string_view name, std::string_view help);
  // Takes away shared options that would do nothing in this applet.
  void remove(std::string_view names);
  // For a stock tool's options that do nothing here: scripts may still give them, but help, manual and completion leave
  // them out.
  void hide(std::string_view names);
  // Adds a flag of that kind.
  void ignored_flag(std::string_view names) {
    flag(names, "", [] {});
  }

  void operands(std::string_view synopsis, std::string_view help, std::vector<std::string>& words, size_t at_least,
                size_t at_most);
  void example(std::string_view arguments, std::string_view meaning);
  // Paragraphs for the end of the help, such as a list of attributes.
  void notes(std::string_view text);

  // For a clone: a prefix that fits one of the stock tool's options means that one, whatever ibx has added.
  void keep_stock_abbreviations() { is_clone_ = true; }
  // For an option that other stock tools have, and this clone's has not.
  void mark_as_added(std::string_view name);

  Result<Outcome> parse(std::span<const std::string> arguments);
  [[nodiscard]] std::string help(std::string_view program, std::string_view summary);

  // Adds --help and --version; parse() and help() do so themselves.
  void add_standard_options();
  [[nodiscard]] bool has(std::string_view name) const;

  // The definitions, for manual pages and completion.
  [[nodiscard]] const std::vector<Option>& options() const { return options_; }
  [[nodiscard]] const Operands& operands() const { return operands_; }
  [[nodiscard]] const std::vector<Example>& examples() const { return examples_; }
  [[nodiscard]] const std::string& notes() const { return notes_; }

 private:
  void file_option(std::string_view names, std::string_view help, Handler take);

  void add(std::string_view names, Takes takes, std::string_view value_name, std::string_view help, Handler handler);
  void number_in_range(std::string_view names, std::string_view value_name, std::string_view help, uint64_t least,
                       uint64_t most, std::function<void(uint64_t)> store);

  std::vector<Option> options_;
  bool is_clone_ = false;
  Operands operands_;
  std::vector<Example> examples_;
  std::string notes_;
  Outcome outcome_ = Outcome::run;
};

// A positive number of seconds, as seconds() takes it.
Result<Duration> parse_seconds(std::string_view text);

}  // namespace ibx::applets
