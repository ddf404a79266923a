#pragma once

#include <memory>

#include "acm/client/client.h"
#include "base/output.h"

namespace ibx::applets::acme {

// The status that ib_acme prints after a failure. Its low byte is the exit status.
inline constexpr int status_failed = -1;

struct PathAnswer {
  std::string destination;
  std::optional<std::string> source;
  std::string mistake;                   // why nothing was asked
  std::string_view kind;                 // "path", "ip" or "name"
  std::vector<int> errors;               // an errno for each repetition that failed
  std::optional<acm::Resolution> found;  // by the last repetition
  std::optional<int> verification;       // an errno, or 0
};

struct CounterAnswer {
  uint8_t index = 0;  // 0 for the totals, and when `source` selects the endpoint
  std::optional<std::string> source;
  acm::ClientResult<std::vector<uint64_t>> values;
};

// Prints what the daemons say. Each one's paths come first, then its counters, then its endpoints.
class Answers {
 public:
  virtual ~Answers() = default;

  virtual void service(const std::string& name) = 0;
  virtual void unreachable(int error_number) = 0;
  virtual void path(const PathAnswer& answer) = 0;
  virtual void counters(const CounterAnswer& answer) = 0;
  virtual void endpoint(unsigned index, const acm::EndpointInfo& endpoint) = 0;
  virtual void no_endpoint(unsigned index) = 0;
  // The daemon stopped answering, or made no sense.
  virtual void broken(int error_number) = 0;
  // Ends the output, and gives the exit status.
  virtual int finish() = 0;
};

std::unique_ptr<Answers> stock_answers(Output& out, bool counters_in_column);
std::unique_ptr<Answers> json_answers(Output& out);

}  // namespace ibx::applets::acme
