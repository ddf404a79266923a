#include "exporter/collector.h"

namespace ibx {
namespace {

constexpr size_t max_problems_logged = 20;

}  // namespace

Collector::Collector(Connection connection, const CollectorOptions& options)
    : Collector(connection.engine->loop(), connection.via, connection.engine->options(), options) {
  connection_.emplace(std::move(connection));
}

Collector::Collector(EventLoop& loop, std::string via, const EngineOptions& engine, const CollectorOptions& options)
    : options_(options),
      loop_(loop),
      engine_options_(engine),
      metrics_(std::move(via), options.interval, loop.now()),
      timer_(loop, options.interval, [this] { begin_sweep(); }) {}

void Collector::begin_sweep() {
  began_ = loop_.now();
  if (const Result<> connected = ensure_connection(); !connected)
    return end_sweep(nullptr, {connected.error().message});
  watch_->update([this] { end_sweep(&watch_->snapshot(), describe_failures(watch_->snapshot(), options_.names)); });
}

Result<> Collector::ensure_connection() {
  if (connection_ && (connection_->engine->port_lost() || !connection_->transport->refresh())) {
    watch_.reset();
    connection_.reset();
  }
  if (!connection_) connection_ = IBX_TRY(options_.reconnect(metrics_.via(), engine_options_));
  if (!watch_) watch_.emplace(*connection_->engine, metrics_.via(), options_.watch);
  return {};
}

void Collector::end_sweep(const Snapshot* snapshot, const std::vector<std::string>& problems) {
  metrics_.record(snapshot, options_.names, loop_.now() - began_, loop_.now());
  const auto log = [this](std::string_view message) { options_.log(fmt::format("{}: {}", metrics_.via(), message)); };
  if (problems.empty() && logged_.had_any()) log("every port is read again");
  const std::vector<std::string> fresh = logged_.new_among(problems);
  for (const std::string& problem : std::span(fresh).first(std::min(fresh.size(), max_problems_logged))) log(problem);
  if (fresh.size() > max_problems_logged) log(fmt::format("and {} more", fresh.size() - max_problems_logged));
  if (repeat_) timer_.again(began_);
}

}  // namespace ibx
