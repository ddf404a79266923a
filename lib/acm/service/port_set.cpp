#include "acm/service/port_set.h"

#include <algorithm>

namespace ibx::acm {

PortSet::PortSet(EventLoop& loop, PortSource source, const Options& options, const Log& log,
                 EventLoop::Action on_change)
    : source_(std::move(source)), options_(options), log_(log), on_change_(std::move(on_change)), next_poll_(loop) {}

void PortSet::poll() {
  if (is_leaving_) return;
  next_poll_.start_after(poll_interval, [this] { poll(); });
  bool changed = false;
  std::vector<std::unique_ptr<ServedPort>> lost;
  for (auto& [name, port] : by_name_) {
    const ServedPort::Change change = port->poll();
    changed |= change != ServedPort::Change::none;
    if (change == ServedPort::Change::lost) lost.push_back(std::move(port));
  }
  std::erase_if(by_name_, [](const auto& entry) { return !entry.second; });

  const std::vector<std::string> names = source_.list();
  for (const std::string& name : names) {
    if (by_name_.contains(name)) continue;
    if (auto port = open(name)) {
      by_name_.emplace(name, std::move(port));
      changed = true;
    }
  }
  if (!changed) return;

  in_order_.clear();
  for (const std::string& name : names) {
    const auto found = by_name_.find(name);
    if (found == by_name_.end() || std::count(in_order_.begin(), in_order_.end(), found->second.get()) > 0) continue;
    in_order_.push_back(found->second.get());
  }
  on_change_();
}

void PortSet::leave() {
  is_leaving_ = true;
  for (ServedPort* port : in_order_) port->leave();
}

std::unique_ptr<ServedPort> PortSet::open(const std::string& name) {
  auto port = source_.open(name);
  if (port) {
    last_error_.erase(name);
    return std::make_unique<ServedPort>(*std::move(port), options_, log_,
                                        [this] { next_poll_.start_after({}, [this] { poll(); }); });
  }
  const std::string& why = port.error().message;
  if (std::exchange(last_error_[name], why) != why) log_.notice("cannot serve {} yet: {}", name, why);
  return nullptr;
}

}  // namespace ibx::acm
