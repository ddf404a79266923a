// Queue pairs and their multicast groups.
#include "adapter.h"

int create_qp(struct ib_qp *ib, struct ib_qp_init_attr *init, struct ib_udata *udata) {
  struct adapter *adapter = OUTER(adapter, ib->device);
  struct queue_pair *qp = OUTER(queue_pair, ib);
  if (init->qp_type != IB_QPT_SMI && init->qp_type != IB_QPT_GSI && init->qp_type != IB_QPT_UD) return -EOPNOTSUPP;
  INIT_LIST_HEAD(&qp->receives);
  INIT_LIST_HEAD(&qp->groups);
  qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
  qp->user = udata;
  qp->attr.cap = init->cap;
  spin_lock_irq(&vhca_lock);
  ib->qp_num = init->qp_type == IB_QPT_SMI ? 0 : init->qp_type == IB_QPT_GSI ? 1 : ++adapter->next_qp;
  list_add(&qp->link, &adapter->qps);
  spin_unlock_irq(&vhca_lock);
  return 0;
}

static void drop_work(struct list_head *list, struct ib_qp *of) {
  struct work *work, *next;
  list_for_each_entry_safe (work, next, list, link)
    if (work->wc.qp == of) list_del(&work->link), free_work(work);
}

static void drop_all_work(struct ib_qp *ib) {
  drop_work(&OUTER(queue_pair, ib)->receives, ib);
  drop_work(&OUTER(completion_queue, ib->send_cq)->done, ib);
  drop_work(&OUTER(completion_queue, ib->recv_cq)->done, ib);
}

void flush_receives(struct queue_pair *qp) {
  struct work *work, *next;
  list_for_each_entry_safe (work, next, &qp->receives, link) {
    work->wc.status = IB_WC_WR_FLUSH_ERR;
    complete_work(qp->ib.recv_cq, work);
  }
}

int modify_qp(struct ib_qp *ib, struct ib_qp_attr *attr, int mask, struct ib_udata *udata) {
  struct queue_pair *qp = OUTER(queue_pair, ib);
  spin_lock_irq(&vhca_lock);
  if (mask & IB_QP_QKEY) qp->attr.qkey = attr->qkey;
  if (mask & IB_QP_PKEY_INDEX) qp->attr.pkey_index = attr->pkey_index;
  if (mask & IB_QP_STATE) qp->attr.qp_state = attr->qp_state;
  if (qp->attr.qp_state == IB_QPS_ERR) flush_receives(qp);
  if (qp->attr.qp_state == IB_QPS_RESET) drop_all_work(ib);
  spin_unlock_irq(&vhca_lock);
  return 0;
}

int query_qp(struct ib_qp *ib, struct ib_qp_attr *attr, int mask, struct ib_qp_init_attr *init) {
  *attr = OUTER(queue_pair, ib)->attr;
  return 0;
}

int destroy_qp(struct ib_qp *ib, struct ib_udata *udata) {
  spin_lock_irq(&vhca_lock);
  list_del(&OUTER(queue_pair, ib)->link);
  drop_all_work(ib);
  spin_unlock_irq(&vhca_lock);
  return 0;
}

struct group *find_group(struct queue_pair *qp, const void *gid) {
  struct group *group;
  list_for_each_entry (group, &qp->groups, link)
    if (!memcmp(&group->gid, gid, sizeof group->gid)) return group;
  return NULL;
}

int attach_mcast(struct ib_qp *ib, union ib_gid *gid, u16 lid) {
  struct group *group = kzalloc(sizeof *group, GFP_KERNEL);
  if (!group) return -ENOMEM;
  group->gid = *gid;
  spin_lock_irq(&vhca_lock);
  list_add(&group->link, &OUTER(queue_pair, ib)->groups);
  spin_unlock_irq(&vhca_lock);
  return 0;
}

int detach_mcast(struct ib_qp *ib, union ib_gid *gid, u16 lid) {
  struct group *group;
  spin_lock_irq(&vhca_lock);
  group = find_group(OUTER(queue_pair, ib), gid);
  if (group) list_del(&group->link);
  spin_unlock_irq(&vhca_lock);
  kfree(group);
  return group ? 0 : -EINVAL;
}
