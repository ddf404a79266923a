// /dev/vhca, through which the cable plugs adapters in and carries their packets.
#include "adapter.h"

DEFINE_SPINLOCK(vhca_lock);

static int cable_open(struct inode *inode, struct file *file) {
  struct adapter *adapter = ib_alloc_device(adapter, ib);
  if (!adapter) return -ENOMEM;
  INIT_LIST_HEAD(&adapter->qps);
  INIT_LIST_HEAD(&adapter->unsent);
  INIT_LIST_HEAD(&adapter->calls);
  init_waitqueue_head(&adapter->readable);
  adapter->next_qp = 0x100;
  file->private_data = adapter;
  return 0;
}

static int cable_release(struct inode *inode, struct file *file) {
  struct adapter *adapter = file->private_data;
  struct outgoing *out, *next;
  if (adapter->registered) ib_unregister_device(&adapter->ib);
  list_for_each_entry_safe (out, next, &adapter->unsent, link) kfree(out);
  ib_dealloc_device(&adapter->ib);
  return 0;
}

static ssize_t cable_read(struct file *file, char __user *to, size_t size, loff_t *offset) {
  struct adapter *adapter = file->private_data;
  struct outgoing *out;
  ssize_t result;
  spin_lock_irq(&vhca_lock);
  out = list_first_entry_or_null(&adapter->unsent, struct outgoing, link);
  if (out) list_del(&out->link), --adapter->unsent_count;
  spin_unlock_irq(&vhca_lock);
  if (!out) return -EAGAIN;
  result = size < out->size || copy_to_user(to, &out->message, out->size) ? -EFAULT : out->size;
  kfree(out);
  return result;
}

static ssize_t cable_write(struct file *file, const char __user *from, size_t size, loff_t *offset) {
  struct adapter *adapter = file->private_data;
  struct vhca_message *message = kzalloc(sizeof *message, GFP_KERNEL);
  int error = 0;
  if (!message) return -ENOMEM;
  if (size > sizeof *message || copy_from_user(message, from, size))
    error = -EFAULT;
  else if (message->kind == VHCA_PORT)
    error = update_port(adapter, &message->port);
  else if (message->kind == VHCA_REREGISTER && adapter->registered)
    announce(adapter, IB_EVENT_CLIENT_REREGISTER);
  else if (message->kind == VHCA_PACKET && message->packet.length <= VHCA_MTU)
    receive(adapter, message);
  else
    error = -EINVAL;
  kfree(message);
  return error ?: size;
}

static __poll_t cable_poll(struct file *file, poll_table *table) {
  struct adapter *adapter = file->private_data;
  poll_wait(file, &adapter->readable, table);
  return list_empty(&adapter->unsent) ? 0 : EPOLLIN;
}

static const struct file_operations cable = {.owner = THIS_MODULE,
                                             .open = cable_open,
                                             .release = cable_release,
                                             .read = cable_read,
                                             .write = cable_write,
                                             .poll = cable_poll};
struct miscdevice vhca_control = {.minor = MISC_DYNAMIC_MINOR, .name = "vhca", .fops = &cable};

module_misc_device(vhca_control);
MODULE_LICENSE("Dual MIT/GPL");
