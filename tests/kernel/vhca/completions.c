// Completion queues.
#include "adapter.h"

static void raise_interrupt(struct work_struct *item) {
  struct completion_queue *cq = container_of(item, struct completion_queue, interrupt);
  local_bh_disable();
  cq->ib.comp_handler(&cq->ib, cq->ib.cq_context);
  local_bh_enable();
}

void complete_work(struct ib_cq *ib, struct work *work) {
  struct completion_queue *cq = OUTER(completion_queue, ib);
  list_move_tail(&work->link, &cq->done);
  if (cq->armed && ib->comp_handler) schedule_work(&cq->interrupt);
  cq->armed = false;
}

void free_work(struct work *work) {
  kfree(work->arrived);
  kfree(work);
}

int create_cq(struct ib_cq *ib, const struct ib_cq_init_attr *attr, struct ib_udata *udata) {
  struct completion_queue *cq = OUTER(completion_queue, ib);
  INIT_LIST_HEAD(&cq->done);
  INIT_WORK(&cq->interrupt, raise_interrupt);
  cq->user = udata;
  ib->cqe = attr->cqe;
  return 0;
}

int destroy_cq(struct ib_cq *ib, struct ib_udata *udata) {
  cancel_work_sync(&OUTER(completion_queue, ib)->interrupt);
  return 0;
}

// Copies the GRH and the payload into the buffers of the receive.
static enum ib_wc_status scatter(const struct work *work, bool user) {
  const u8 *from = work->arrived->packet.grh;
  size_t left = work->wc.byte_len;
  for (int i = 0; i < work->sge_count && left; ++i) {
    const size_t size = min_t(size_t, left, work->sge[i].length);
    if (!user)
      memcpy((void *)work->sge[i].addr, from, size);
    else if (copy_to_user(u64_to_user_ptr(work->sge[i].addr), from, size))
      return IB_WC_LOC_PROT_ERR;
    from += size, left -= size;
  }
  return left ? IB_WC_LOC_LEN_ERR : IB_WC_SUCCESS;
}

int poll_cq(struct ib_cq *ib, int wanted, struct ib_wc *wc) {
  struct completion_queue *cq = OUTER(completion_queue, ib);
  int count = 0;
  while (count < wanted) {
    unsigned long flags;
    struct work *work;
    spin_lock_irqsave(&vhca_lock, flags);
    work = list_first_entry_or_null(&cq->done, struct work, link);
    if (work) list_del(&work->link);
    spin_unlock_irqrestore(&vhca_lock, flags);
    if (!work) break;
    if (work->arrived) work->wc.status = scatter(work, cq->user);
    wc[count++] = work->wc;
    free_work(work);
  }
  return count;
}

int req_notify_cq(struct ib_cq *ib, enum ib_cq_notify_flags how) {
  struct completion_queue *cq = OUTER(completion_queue, ib);
  unsigned long flags;
  bool missed;
  spin_lock_irqsave(&vhca_lock, flags);
  cq->armed = true;
  missed = (how & IB_CQ_REPORT_MISSED_EVENTS) && !list_empty(&cq->done);
  spin_unlock_irqrestore(&vhca_lock, flags);
  return missed;
}
