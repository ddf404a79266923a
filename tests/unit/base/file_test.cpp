#include "base/file.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>

#include "base/output.h"

namespace ibx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct FileTest : testing::Test {
  void SetUp() override { ASSERT_NE(mkdtemp(folder.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(folder); }

  std::string folder = testing::TempDir() + "ibx-XXXXXX";
};

TEST_F(FileTest, RefusesInputPastTheLimitEvenFromAnEndlessDevice) {
  ASSERT_TRUE(replace_file(folder + "/f", "12345"));
  EXPECT_EQ(read_file(folder + "/f", 5), "12345");
  EXPECT_THAT(read_file(folder + "/f", 4).error().message, HasSubstr("larger than the limit"));
  EXPECT_THAT(read_file("/dev/zero", mebibyte).error().message, HasSubstr("limit of 1 MiB"));
}

TEST_F(FileTest, NamesTheFileThatCannotBeRead) {
  EXPECT_EQ(read_file(folder, 1 << 20).error().message, "cannot read " + folder + ": Is a directory");
}

TEST_F(FileTest, ReplacesWhatALinkPointsTo) {
  ASSERT_TRUE(replace_file(folder + "/real", "old"));
  std::filesystem::create_symlink("real", folder + "/link");
  ASSERT_TRUE(replace_file(folder + "/link", "new"));
  EXPECT_EQ(read_file(folder + "/real", 100), "new");
  EXPECT_TRUE(std::filesystem::is_symlink(folder + "/link"));
}

TEST_F(FileTest, FollowsDanglingLinksButNoLoop) {
  std::filesystem::create_symlink("second", folder + "/first");
  std::filesystem::create_symlink(folder + "/real", folder + "/second");
  ASSERT_TRUE(replace_file(folder + "/first", "new"));
  EXPECT_EQ(read_file(folder + "/real", 100), "new");
  std::filesystem::create_symlink("loop", folder + "/loop");
  EXPECT_FALSE(replace_file(folder + "/loop", "new"));
}

TEST_F(FileTest, AReplacedFileKeepsItsPermissions) {
  ASSERT_TRUE(replace_file(folder + "/f", "old", 0600));
  ASSERT_TRUE(replace_file(folder + "/f", "new"));
  EXPECT_EQ(std::filesystem::status(folder + "/f").permissions(), std::filesystem::perms{0600});
}

TEST_F(FileTest, AFailedWriteLeavesTheOldFileAndNothingElse) {
  ASSERT_TRUE(replace_file(folder + "/f", "old"));
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tiny{4, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tiny);
  const Result<> written = replace_file(folder + "/f", "too long");
  setrlimit(RLIMIT_FSIZE, &usual);
  (void)std::signal(SIGXFSZ, handler);
  EXPECT_FALSE(written);
  EXPECT_EQ(read_file(folder + "/f", 100), "old");
  EXPECT_THAT(list_folder(folder), ElementsAre("f"));
}

TEST(Output, RemembersThatTextWasLost) {
  const Descriptor full(open("/dev/full", O_WRONLY | O_CLOEXEC));
  Output out(full.get());
  out.write("lost");
  EXPECT_FALSE(out.flush());
  EXPECT_THAT(out.flush().error().message, HasSubstr("No space left"));
}

}  // namespace
}  // namespace ibx
