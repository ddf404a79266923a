// A host's verdict as text, one line, JSON and metrics.
#pragma once

#include "base/json_writer.h"
#include "base/run_outcome.h"
#include "host/rules.h"

namespace ibx::host {

void write_text(Output& out, const Evidence& evidence, const check::Verdict& verdict);
// The reason for the exit status. Its first 20 characters, which are all that sinfo shows, say where and what.
std::string one_line(const Evidence& evidence, const check::Verdict& verdict, RunOutcome status);
// The document that `check` writes, with the host in the place of a fabric.
void write_json(Output& out, const Evidence& evidence, const check::Verdict& verdict);
std::string metrics_text(const Evidence& evidence, const check::Verdict& verdict, int status);

}  // namespace ibx::host
