#pragma once

#include "base/event_loop.h"
#include "base/result.h"
#include "exporter/metrics_page.h"

namespace ibx {

struct ListenAddress {
  std::string host = "127.0.0.1";  // numeric
  uint16_t port = 9315;
};

// "127.0.0.1:9315", "[::1]:9315", "localhost:9315", or ":9315" for every IPv4 address.
Result<ListenAddress> parse_listen_address(std::string_view text);
std::string to_string(const ListenAddress& address);

// Serves /metrics without ever blocking the loop. Destroying it closes every connection.
class MetricsServer {
 public:
  using Source = std::function<MetricsPage()>;

  static constexpr size_t max_clients = 64;  // a further one takes the place of the one that has waited longest
  static constexpr Duration request_time_limit = std::chrono::seconds(10);
  static constexpr Duration response_time_limit = std::chrono::seconds(60);

  // The loop must be an AsioLoop.
  static Result<std::unique_ptr<MetricsServer>> listen(EventLoop& loop, const ListenAddress& address, Source source);
  virtual ~MetricsServer() = default;

  // Call it when the source has new metrics. Where gzip is being asked for, it is then ready for the next scrape.
  virtual void prepare() = 0;

  // With the port that the system chose, where 0 was asked for.
  [[nodiscard]] virtual ListenAddress address() const = 0;
};

}  // namespace ibx
