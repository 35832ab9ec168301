package io.jmpi.runtime.bootstrap;

import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/** A membership over any uplink. */
final class Member implements Membership {
    private final long jobId;
    private final int rank;
    private final int size;
    private final Uplink uplink;
    private final Inbox inbox;
    private final boolean launched;
    private final AtomicBoolean ended = new AtomicBoolean();

    /** Only a {@code launched} rank owns its process, and so may halt it. */
    Member(long jobId, int rank, int size, Uplink uplink, Inbox inbox, boolean launched) {
        this.jobId = jobId;
        this.rank = rank;
        this.size = size;
        this.uplink = uplink;
        this.inbox = inbox;
        this.launched = launched;
    }

    @Override
    public long jobId() {
        return jobId;
    }

    @Override
    public int rank() {
        return rank;
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public List<byte[]> exchange(byte[] card) {
        if (card.length > Report.MAX_CARD_BYTES) {
            throw new IllegalArgumentException(
                    "a card of " + card.length + " bytes exceeds the limit of " + Report.MAX_CARD_BYTES);
        }
        uplink.send(new Report.Card(card.clone()));
        return inbox.awaitCards();
    }

    @Override
    public void watch(Listener listener) {
        inbox.watch(listener);
    }

    @Override
    public void leave() {
        end(new Report.Leave());
    }

    @Override
    public void fail(String cause) {
        end(new Report.Fail(cause));
    }

    @Override
    public void abort(int exitCode, String reason) {
        if (launched) {
            // The launcher ends this process as soon as it has the report.
            System.out.flush();
            System.err.flush();
        }
        end(new Report.Abort(exitCode, reason));
        if (launched) {
            Runtime.getRuntime().halt(exitCode);
        }
    }

    private void end(Report last) {
        if (!ended.getAndSet(true)) {
            inbox.close();
            uplink.sendLast(last);
        }
    }
}
