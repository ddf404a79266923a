// tests/interop/test_acm_sockets.py has the clients that misbehave while they are answered at once.
#include "acm/service/server.h"

#include <gtest/gtest.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "acm/acm_bench.h"

namespace ibx::acm {
namespace {

TEST(Server, AClientThatHangsUpWhileItWaitsMakesRoomForTheNext) {
  const auto loop = make_asio_loop();
  // Binding to no name makes the kernel choose an abstract one.
  Descriptor listener(socket(AF_UNIX, SOCK_STREAM, 0));
  sockaddr_un name{.sun_family = AF_UNIX};
  auto* address = reinterpret_cast<sockaddr*>(&name);
  socklen_t size = sizeof name;
  ASSERT_EQ(bind(listener.get(), address, sizeof name.sun_family), 0);
  ASSERT_EQ(getsockname(listener.get(), address, &size), 0);
  ASSERT_EQ(listen(listener.get(), 2), 0);

  const AcmBench bench;
  std::vector<Respond> owed;
  auto server = Server::start(*loop, std::move(listener), 1, bench.log, [&](Bytes, const Respond& respond) {
                  owed.push_back(respond);
                }).value();
  const Message request = by_address(named("far"));
  const auto new_client = [&] {
    Descriptor client(socket(AF_UNIX, SOCK_STREAM, 0));
    EXPECT_EQ(connect(client.get(), address, size), 0);
    EXPECT_GT(write(client.get(), request.bytes().data(), request.bytes().size()), 0);
    return client;
  };
  bool is_late = false;
  loop->after(std::chrono::seconds(30), [&] { is_late = true; });

  std::optional first(new_client());
  const Descriptor second = new_client();
  loop->run_until([&] { return is_late || !owed.empty(); });
  first.reset();
  loop->run_until([&] { return is_late || owed.size() == 2; });
  ASSERT_EQ(owed.size(), 2);

  owed[0](bytes_of("one"));
  owed[1](bytes_of("two"));
  server.reset();
  loop->run_for(std::chrono::milliseconds(1));
  std::array<char, 8> received{};
  EXPECT_EQ(read(second.get(), received.data(), received.size()), 3);
  EXPECT_STREQ(received.data(), "two");
}

}  // namespace
}  // namespace ibx::acm
