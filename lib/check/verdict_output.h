// The form in which findings are given, by every applet that judges a fabric.
#pragma once

#include <span>

#include "base/json_writer.h"
#include "base/run_outcome.h"
#include "check/finding.h"
#include "report/colour.h"

namespace ibx::check {

// Findings at least as bad as `fail_on`, in any fabric, come before something unchecked.
RunOutcome outcome_of(std::span<const Verdict> verdicts, Severity fail_on = Severity::notice);

size_t count_findings(const Verdict& verdict, Severity severity);
// "2 errors, 1 warning; 3 ignored", with no colour.
std::string summary_text(const Verdict& verdict);

// The hosts of the errors and warnings, as Slurm writes them: gpu[033-064].
std::string hosts_in_trouble(std::span<const Verdict> verdicts);

// A line on what was read, then write_findings().
void write_text(Output& out, std::string_view via, const Verdict& verdict, bool with_counters = true);
// The findings, what could not be checked, and a line that sums them up.
void write_findings(Output& out, std::string_view via, const Verdict& verdict);
// The members of a fabric's object.
void write_json(JsonWriter& json, const Verdict& verdict);
// Just "findings" and "unchecked".
void write_findings(JsonWriter& json, const Verdict& verdict);
// Of an open object.
void write_members(JsonWriter& json, const Finding& finding);

Style style_of(Severity severity);

}  // namespace ibx::check
