package io.jmpi.runtime.bootstrap.client;

import io.jmpi.runtime.bootstrap.Memberships;
import io.jmpi.runtime.bootstrap.protocol.ClientMessage;
import io.jmpi.runtime.bootstrap.protocol.CommunicatorId;
import io.jmpi.runtime.bootstrap.protocol.ContextMap;
import io.jmpi.runtime.bootstrap.protocol.Decision;
import io.jmpi.runtime.bootstrap.protocol.Idleness;
import io.jmpi.runtime.bootstrap.protocol.JobUri;
import io.jmpi.runtime.bootstrap.protocol.Vote;
import io.jmpi.runtime.settings.Settings;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A membership over any uplink. */
public final class BootstrapClient implements Membership {
    private final JobUri ticket;
    private final int rank;
    private final ServerConnection uplink;
    private final Inbox inbox;
    private final Origin origin;

    /** Only a rank of jmpirun's may halt its process here. */
    private final boolean launched;

    private final AtomicBoolean ended = new AtomicBoolean();

    public BootstrapClient(JobUri ticket, int rank, ServerConnection uplink, Inbox inbox, Origin origin) {
        this.ticket = ticket;
        this.rank = rank;
        this.uplink = uplink;
        this.inbox = inbox;
        this.origin = origin;
        this.launched = origin == Origin.JMPIRUN;
    }

    @Override
    public Origin origin() {
        return origin;
    }

    @Override
    public long jobId() {
        return ticket.jobId();
    }

    @Override
    public int rank() {
        return rank;
    }

    @Override
    public int size() {
        return ticket.size();
    }

    @Override
    public byte[] key() {
        return ticket.secret().transportKey();
    }

    @Override
    public Route route() {
        return inbox.awaitRoute();
    }

    @Override
    public List<byte[]> exchange(byte[] card) {
        if (card.length > ClientMessage.MAX_CARD_BYTES) {
            throw new IllegalArgumentException(
                    "a card of " + card.length + " bytes exceeds the limit of " + ClientMessage.MAX_CARD_BYTES);
        }
        uplink.send(new ClientMessage.Card(card.clone()));
        return inbox.awaitCards();
    }

    @Override
    public void watch(Listener listener) {
        inbox.watch(listener, uplink);
    }

    @Override
    public void vote(Vote vote) {
        uplink.send(new ClientMessage.Cast(vote));
    }

    @Override
    public void remind(Vote.Poll poll) {
        uplink.send(new ClientMessage.Remind(poll));
    }

    @Override
    public void abstain(Vote.Poll poll) {
        uplink.send(new ClientMessage.Abstain(poll));
    }

    @Override
    public void revoke(CommunicatorId communicator, ContextMap members) {
        uplink.send(new ClientMessage.Revoke(communicator, members));
    }

    @Override
    public void setIdle(@Nullable Idleness state) {
        uplink.send(new ClientMessage.Idle(state));
    }

    @Override
    public void askAfterSignal(int number) {
        uplink.send(new ClientMessage.Signalled(number));
    }

    @Override
    public void askForReport(int number, Duration unlessWithin) {
        uplink.send(new ClientMessage.Ask(number, unlessWithin));
    }

    @Override
    public void trace(String events) {
        if (launched) {
            uplink.send(new ClientMessage.Trace(events));
        }
    }

    @Override
    public Membership follow(Decision.Successor successor, int rank, Settings settings) {
        return Memberships.connect(
                ticket.forJob(successor.jobId(), successor.size()), rank, settings, Origin.RENDEZVOUS);
    }

    @Override
    public void leave() {
        end(new ClientMessage.Leave());
    }

    @Override
    public void fail(String cause) {
        end(new ClientMessage.Fail(cause));
    }

    @Override
    public void abort(int exitCode, String reason) {
        if (launched) {
            // The launcher ends this process as soon as it has the report.
            System.out.flush();
            System.err.flush();
        }
        end(new ClientMessage.Abort(exitCode, reason));
        if (launched) {
            Runtime.getRuntime().halt(exitCode);
        }
    }

    private void end(ClientMessage last) {
        if (!ended.getAndSet(true)) {
            inbox.close();
            uplink.sendLast(last);
        }
    }
}
