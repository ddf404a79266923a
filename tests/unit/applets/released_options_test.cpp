#include "applets/common/released_options.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "applet_list.h"
#include "applets/common/applet.h"

#define IBX_DECLARE_TESTED_APPLET(name) \
  namespace ibx::applets::name {        \
  extern const Applet applet;           \
  }
IBX_FOR_EACH_APPLET(IBX_DECLARE_TESTED_APPLET)

namespace ibx::applets {
namespace {

// A whole name beats an abbreviation, so the parser alone cannot keep this promise.
void expect_no_abbreviation_taken(const Applet& tested) {
  const std::unique_ptr<Command> command = tested.make();
  CommandLine line;
  command->declare(line);
  line.add_standard_options();
  const std::vector<std::string_view> released = released_options(tested.name);
  for (const std::string_view name : released) EXPECT_TRUE(line.has(name)) << tested.name << " lost " << name;
  for (const CommandLine::Option& option : line.options()) {
    for (const std::string& name : option.names) {
      if (!name.starts_with("--") || std::ranges::count(released, name) != 0) continue;
      const auto abbreviated = std::ranges::count_if(released, [&](std::string_view old) {
        return old.starts_with(name) && std::ranges::count(option.names, old) == 0;
      });
      EXPECT_NE(abbreviated, 1) << tested.name << ": " << name << " was short for a released option";
    }
  }
}

TEST(ReleasedOptions, AllRemainAndNoNewNameWasAnAbbreviation) {
#define IBX_CHECK_APPLET(name) expect_no_abbreviation_taken(name::applet);
  IBX_FOR_EACH_APPLET(IBX_CHECK_APPLET)
}

}  // namespace
}  // namespace ibx::applets
