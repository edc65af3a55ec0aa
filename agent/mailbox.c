#include "agent/mailbox.h"

#include <stdlib.h>

int mailbox_open(struct mailbox *mailbox, struct error *err)
{
    *mailbox = (struct mailbox){.lock = PTHREAD_MUTEX_INITIALIZER};
    return wake_open(&mailbox->wake, err);
}

void mailbox_close(struct mailbox *mailbox)
{
    for (struct letter *letter; (letter = mailbox_take(mailbox));)
        letter_free(letter);
    wake_close(&mailbox->wake);
}

void mailbox_post(struct mailbox *mailbox, int kind, const ProtobufCMessage *message)
{
    struct letter *letter = xcalloc(1, sizeof *letter);

    letter->kind = kind;
    if (message)
        letter->contents = wire_pack(message);
    pthread_mutex_lock(&mailbox->lock);
    *(mailbox->first ? &mailbox->last->next : &mailbox->first) = letter;
    mailbox->last = letter;
    wake_signal(&mailbox->wake);
    pthread_mutex_unlock(&mailbox->lock);
}

struct letter *mailbox_take(struct mailbox *mailbox)
{
    struct letter *letter;

    pthread_mutex_lock(&mailbox->lock);
    letter = mailbox->first;
    if (letter)
        mailbox->first = letter->next;
    if (!mailbox->first)
        wake_drain(&mailbox->wake);
    pthread_mutex_unlock(&mailbox->lock);
    return letter;
}

void letter_free(struct letter *letter)
{
    free(letter->contents.data);
    free(letter);
}
