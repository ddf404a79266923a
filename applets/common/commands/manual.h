// Manual pages and shell completion, made from the applets' own option definitions.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "applets/common/applet.h"

namespace ibx::manual {

// An applet with its options declared.
struct DeclaredApplet {
  const applets::Applet* applet;
  std::unique_ptr<applets::Command> command;  // the options refer to it
  applets::CommandLine line;
};

std::string applet_page(const DeclaredApplet& declared);
std::string main_page(std::span<const DeclaredApplet> all);
std::string bash_completion(std::span<const DeclaredApplet> all);

// Writes them all, to where they belong in a folder such as /usr/share.
Result<> write_all(std::span<const applets::Applet* const> built_in, const std::string& folder);

}  // namespace ibx::manual
