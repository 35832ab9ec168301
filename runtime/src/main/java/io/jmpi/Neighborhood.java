package io.jmpi;

import io.jmpi.btl.CompletionStatus;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.Receive;
import io.jmpi.runtime.comm.Edges;
import io.jmpi.runtime.comm.MessageGroup;
import io.jmpi.runtime.comm.NeighborExchange;
import io.jmpi.runtime.comm.Waiter;
import io.jmpi.runtime.datatype.Aliasing;
import io.jmpi.runtime.datatype.BufferRef;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Lets a rank exchange data with a fixed set of other ranks, its <em>neighbours</em>, in a single call. A rank is one
 * of the copies of a parallel program. For example, a simulation that gives each rank a part of a grid uses this class
 * to fetch the cells that lie just outside that part. MPI calls these calls neighbour collectives.
 *
 * <p>You get a neighbourhood from {@link CartesianCommunicator#neighborhood()} for a grid, or from {@link
 * Communicator#neighborhood(int[], int[])} for any other pattern. Here the ranks form a ring, and each learns the
 * numbers of the ranks on its two sides:
 *
 * {@snippet :
 * int before = Math.floorMod(world.rank() - 1, world.size());
 * int after = (world.rank() + 1) % world.size();
 * int[] both = {before, after};
 * try (Neighborhood ring = world.neighborhood(both, both)) {
 *     int[] heard = new int[2];
 *     ring.allGather(MpiBuffer.of(new int[] {world.rank()}), MpiBuffer.of(heard));
 *     System.out.println("Rank " + world.rank() + " lies between " + heard[0] + " and " + heard[1]);
 * }
 * }
 *
 * <p>All ranks must make the same calls in the same order, but a rank waits only for its own neighbours.
 *
 * <h2>Blocks</h2>
 *
 * <p>The data that travels to or from one neighbour is called a <em>block</em>. In every call, {@code in} holds the
 * blocks to send to the {@link #destinations}, and {@code out} has room for the blocks from the {@link #sources}. The
 * sender and the receiver of a block must give it the same length and type. A block of {@code out} must not overlap any
 * other block.
 *
 * <p>At the edge of a grid, the missing neighbour is {@link Communicator#PROC_NULL}. You still give a block for it, but
 * that block is neither read nor written.
 *
 * <h2>Failures</h2>
 *
 * <p>Besides the exceptions that each method lists, an exchange can end with one of those below. The methods whose
 * names start with {@code i} return a {@link Request} at once, and that request reports the exception.
 *
 * <ul>
 *   <li>{@link PeerFailedException} means that a neighbour has died or has left the job.
 *   <li>{@link RevokedException} means that a rank has given up a call on this neighbourhood, or has {@linkplain
 *       Communicator#revoke revoked} its communicator. Close the neighbourhood, and make a new one.
 *   <li>{@link TruncatedException} means that a neighbour sent a longer block than this rank expected. A shorter block,
 *       or one of another type, causes a plain {@link MpiException}. The neighbourhood stays usable.
 * </ul>
 *
 * <p>A rank gives a call up when a neighbour dies. It also gives up a blocking call that times out or is interrupted
 * while it runs. Once such a blocking call has thrown, nothing touches its buffers. If the thread is interrupted before
 * a blocking call, the call throws without beginning, and you can make it again. A wait for a request that times out or
 * is interrupted gives nothing up, and leaves the request pending.
 *
 * <h2>Threads</h2>
 *
 * <p>One thread at a time may call a neighbourhood. With the setting {@code background.progress}, the buffers cannot
 * lie in a confined arena, even in a blocking call.
 */
public final class Neighborhood implements AutoCloseable {
    private static final MpiBuffer EMPTY = MpiBuffer.of(new byte[0]);

    /** A communicator of the same ranks, which the program cannot receive from. */
    private final Communicator channel;

    private final Edges edges;
    private boolean closed;

    Neighborhood(Communicator channel, Edges edges) {
        this.channel = channel;
        this.edges = edges;
    }

    /** Checks that the two ends of every edge agree, since an exchange would otherwise wait for ever. */
    static Neighborhood ofGraph(Communicator channel, int[] sources, int[] destinations) {
        try {
            return CompoundCall.run(channel, "neighborhood", call -> {
                int[] expected = new int[channel.size()];
                int[] outgoing = new int[channel.size()];
                int[] incoming = new int[channel.size()];
                call.attempt(() -> count(channel, "source", sources, expected));
                call.attempt(() -> count(channel, "destination", destinations, outgoing));
                call.check();
                channel.allToAll(MpiBuffer.of(outgoing), MpiBuffer.of(incoming));
                call.attempt(() -> checkEdges(channel.rank(), expected, incoming));
                call.check();
                return new Neighborhood(channel, Edges.between(sources, destinations));
            });
        } catch (RuntimeException e) {
            channel.close();
            throw e;
        }
    }

    /**
     * Lists the ranks that this rank receives from.
     *
     * @return an unmodifiable list, in the order of the blocks of {@code out}
     */
    public List<Integer> sources() {
        return edges.sources();
    }

    /**
     * Lists the ranks that this rank sends to.
     *
     * @return an unmodifiable list, in the order of the blocks of {@code in}
     */
    public List<Integer> destinations() {
        return edges.destinations();
    }

    /**
     * Sends the same data to every destination, and receives a block from every source. The call returns once this rank
     * has sent and received all of its blocks.
     *
     * @param in the data to send. Each destination gets all of it
     * @param out the buffer to receive into. It is cut into equal blocks, one for each source
     * @throws IllegalArgumentException if {@code out} cannot be cut into equal blocks, or overlaps {@code in}
     * @throws IllegalStateException if this neighbourhood is closed
     * @throws MpiException if the exchange fails, or the thread is interrupted
     */
    public void allGather(MpiBuffer in, MpiBuffer out) {
        run("allGather", copies(in), blocks(out, sources()), Waiter.FOREVER);
    }

    /**
     * Does the same as {@link #allGather(MpiBuffer, MpiBuffer)}, but gives up after a time.
     *
     * @param in the data to send. Each destination gets all of it
     * @param out the buffer to receive into. It is cut into equal blocks, one for each source
     * @param timeout the longest time to wait
     * @throws IllegalArgumentException if {@code out} cannot be cut into equal blocks, or overlaps {@code in}
     * @throws IllegalStateException if this neighbourhood is closed
     * @throws MpiTimeoutException if the time runs out. The neighbourhood cannot be used after that
     * @throws MpiException if the exchange fails, or the thread is interrupted
     */
    public void allGather(MpiBuffer in, MpiBuffer out, Duration timeout) {
        run("allGather", copies(in), blocks(out, sources()), Waiter.nanosOf(timeout));
    }

    /**
     * Starts {@link #allGather(MpiBuffer, MpiBuffer)} and returns at once, so that the program can compute while the
     * blocks travel. Do not change {@code in} or use {@code out} until the request is done.
     *
     * @param in the data to send. Each destination gets all of it
     * @param out the buffer to receive into. It is cut into equal blocks, one for each source
     * @return a request that is done once this rank has sent and received all of its blocks
     * @throws IllegalArgumentException if {@code out} cannot be cut into equal blocks, or overlaps {@code in}
     * @throws IllegalStateException if this neighbourhood is closed
     * @throws RevokedException if a rank has given up an earlier call
     */
    public Request iallGather(MpiBuffer in, MpiBuffer out) {
        return new Exchange("allGather", copies(in), blocks(out, sources())).request();
    }

    /**
     * Sends each destination a block of its own, and receives a block from every source. The call returns once this
     * rank has sent and received all of its blocks.
     *
     * @param in the data to send. It is cut into equal blocks, one for each destination
     * @param out the buffer to receive into. It is cut into equal blocks, one for each source
     * @throws IllegalArgumentException if a buffer cannot be cut into equal blocks, or the two buffers overlap
     * @throws IllegalStateException if this neighbourhood is closed
     * @throws MpiException if the exchange fails, or the thread is interrupted
     */
    public void allToAll(MpiBuffer in, MpiBuffer out) {
        run("allToAll", blocks(in, destinations()), blocks(out, sources()), Waiter.FOREVER);
    }

    /**
     * Does the same as {@link #allToAll(MpiBuffer, MpiBuffer)}, but gives up after a time.
     *
     * @param in the data to send. It is cut into equal blocks, one for each destination
     * @param out the buffer to receive into. It is cut into equal blocks, one for each source
     * @param timeout the longest time to wait
     * @throws IllegalArgumentException if a buffer cannot be cut into equal blocks, or the two buffers overlap
     * @throws IllegalStateException if this neighbourhood is closed
     * @throws MpiTimeoutException if the time runs out. The neighbourhood cannot be used after that
     * @throws MpiException if the exchange fails, or the thread is interrupted
     */
    public void allToAll(MpiBuffer in, MpiBuffer out, Duration timeout) {
        run("allToAll", blocks(in, destinations()), blocks(out, sources()), Waiter.nanosOf(timeout));
    }

    /**
     * Starts {@link #allToAll(MpiBuffer, MpiBuffer)} and returns at once, so that the program can compute while the
     * blocks travel. Do not change {@code in} or use {@code out} until the request is done.
     *
     * @param in the data to send. It is cut into equal blocks, one for each destination
     * @param out the buffer to receive into. It is cut into equal blocks, one for each source
     * @return a request that is done once this rank has sent and received all of its blocks
     * @throws IllegalArgumentException if a buffer cannot be cut into equal blocks, or the two buffers overlap
     * @throws IllegalStateException if this neighbourhood is closed
     * @throws RevokedException if a rank has given up an earlier call
     */
    public Request iallToAll(MpiBuffer in, MpiBuffer out) {
        return new Exchange("allToAll", blocks(in, destinations()), blocks(out, sources())).request();
    }

    /**
     * Sends each destination a buffer of its own, and receives a buffer from every source. The buffers may have
     * different lengths and datatypes, and may lie anywhere. The call returns once this rank has sent and received all
     * of its blocks.
     *
     * @param in the data to send, with one buffer for each destination
     * @param out the buffers to receive into, one for each source
     * @throws IllegalArgumentException if a list has the wrong length, or a buffer of {@code out} overlaps another
     *     buffer
     * @throws IllegalStateException if this neighbourhood is closed
     * @throws MpiException if the exchange fails, or the thread is interrupted
     */
    public void allToAllv(List<MpiBuffer> in, List<MpiBuffer> out) {
        run("allToAllv", in, out, Waiter.FOREVER);
    }

    /**
     * Does the same as {@link #allToAllv(List, List)}, but gives up after a time.
     *
     * @param in the data to send, with one buffer for each destination
     * @param out the buffers to receive into, one for each source
     * @param timeout the longest time to wait
     * @throws IllegalArgumentException if a list has the wrong length, or a buffer of {@code out} overlaps another
     *     buffer
     * @throws IllegalStateException if this neighbourhood is closed
     * @throws MpiTimeoutException if the time runs out. The neighbourhood cannot be used after that
     * @throws MpiException if the exchange fails, or the thread is interrupted
     */
    public void allToAllv(List<MpiBuffer> in, List<MpiBuffer> out, Duration timeout) {
        run("allToAllv", in, out, Waiter.nanosOf(timeout));
    }

    /**
     * Starts {@link #allToAllv(List, List)} and returns at once, so that the program can compute while the blocks
     * travel. Do not change {@code in} or use {@code out} until the request is done.
     *
     * @param in the data to send, with one buffer for each destination
     * @param out the buffers to receive into, one for each source
     * @return a request that is done once this rank has sent and received all of its blocks
     * @throws IllegalArgumentException if a list has the wrong length, or a buffer of {@code out} overlaps another
     *     buffer
     * @throws IllegalStateException if this neighbourhood is closed
     * @throws RevokedException if a rank has given up an earlier call
     */
    public Request iallToAllv(List<MpiBuffer> in, List<MpiBuffer> out) {
        return new Exchange("allToAllv", in, out).request();
    }

    /**
     * Frees the neighbourhood at this rank, without waiting for the other ranks. Exchanges that have been started go
     * on. Closing it again does nothing.
     */
    @Override
    public void close() {
        closed = true;
        channel.close();
    }

    /**
     * Describes the neighbourhood.
     *
     * @return a text with the sources and the destinations
     */
    @Override
    public String toString() {
        return "Neighborhood[from " + sources() + " to " + destinations() + "]";
    }

    /** The messages of one call. */
    private final class Exchange implements MessageGroup.Owner {
        private final String call;
        private final List<MpiBuffer> incoming;
        private final NeighborExchange<Request> messages =
                new NeighborExchange<>(edges, Request::isDone, Neighborhood::cancelAndWait, channel::revoke);

        /** The receives come first, in the order of their blocks. */
        private final List<Request> requests;

        Exchange(String name, List<MpiBuffer> in, List<MpiBuffer> out) {
            if (closed) {
                throw new IllegalStateException("this neighbourhood is closed; use it only inside its try block");
            }
            call = "a neighbour " + name;
            incoming = used(out, sources(), "source");
            List<MpiBuffer> outgoing = used(in, destinations(), "destination");
            outgoing.forEach(block -> block.ref.checkReadable());
            incoming.forEach(block -> block.ref.checkWritable());
            channel.calls.checkNonblocking(
                    Stream.concat(outgoing.stream(), incoming.stream()).anyMatch(block -> block.ref.confined));
            Aliasing.checkApart(call, refsOf(outgoing), refsOf(incoming));
            try {
                channel.calls.checkOpen();
                requests = messages.start(incoming, channel::irecv, outgoing, channel::isend);
            } catch (RuntimeException e) {
                messages.abandon();
                throw e instanceof RevokedException ? explain(e) : e;
            }
        }

        /** Makes the one request that stands for all messages. */
        Request request() {
            try {
                requests.forEach(Request::detach);
                List<Operation> started = requests.stream()
                        .map(Request::operation)
                        .filter(Objects::nonNull)
                        .toList();
                return new Request(channel.calls, null, false, 0, MessageGroup.of(channel.calls.engine, started, this));
            } catch (Error e) {
                throw channel.calls.engine.stopAfter(e);
            }
        }

        void awaitOrAbandon(long timeoutNanos) {
            Request request = request();
            try {
                var _ = RequestLists.awaitAll(List.of(request), timeoutNanos);
            } catch (RuntimeException e) {
                request.detach();
                messages.abandon();
                throw e;
            }
        }

        @Override
        public String describe() {
            return call;
        }

        /** The ranks that are not neighbours of the lost one would otherwise wait for this rank. */
        @Override
        public void onPeerLost() {
            try {
                CompoundCall.revokeIfOpen(channel);
            } catch (MpiException stopped) {
                // This rank has stopped, which ends the messages too.
            }
        }

        @Override
        public void checkResult() {
            try {
                // A lost neighbour is reported first, since it is the reason why the other messages were revoked.
                for (Request request : requests) {
                    Operation message = request.operation();
                    if (message != null && MessageGroup.losesPeer(message.status())) {
                        onPeerLost();
                        var _ = request.result();
                    }
                }
                requests.forEach(Request::throwIfLost);
                for (int slot = 0; slot < requests.size(); slot++) {
                    checkMessage(slot);
                }
            } catch (RevokedException e) {
                throw explain(e);
            }
        }

        private void checkMessage(int slot) {
            Request request = requests.get(slot);
            if (request.operation() instanceof Receive receive && receive.status() == CompletionStatus.TRUNCATED) {
                throw new TruncatedException(describeMismatch(slot, receive.messageLength()));
            }
            long bytes = request.result().byteSize();
            if (slot < incoming.size() && bytes != incoming.get(slot).byteSize()) {
                throw new MpiException(describeMismatch(slot, bytes));
            }
        }

        private String describeMismatch(int slot, long sent) {
            int source = channel.calls.members.peer(sources().get(slot));
            return channel.calls.waiter.subject(call) + " failed: "
                    + Edges.describeMismatch(source, sent, incoming.get(slot).byteSize());
        }

        private RevokedException explain(RuntimeException revocation) {
            RevokedException explained = new RevokedException(channel.calls.waiter.subject(call)
                    + " cannot finish: a rank has given up a call on this neighbourhood, or has revoked its"
                    + " communicator; close the neighbourhood and make a new one");
            explained.addSuppressed(revocation);
            return explained;
        }
    }

    private void run(String name, List<MpiBuffer> in, List<MpiBuffer> out, long timeoutNanos) {
        if (Thread.currentThread().isInterrupted()) {
            throw channel.calls.waiter.interrupted(
                    "a neighbour " + name + ", which has not begun and must be called again,");
        }
        channel.calls.waiter.record(
                "neighbor " + name, this::toString, () -> new Exchange(name, in, out).awaitOrAbandon(timeoutNanos));
    }

    private List<MpiBuffer> copies(MpiBuffer in) {
        return Collections.nCopies(destinations().size(), in);
    }

    /** Cuts a buffer into one block for each rank. */
    private static List<MpiBuffer> blocks(MpiBuffer whole, List<Integer> ranks) {
        long count = ranks.isEmpty() ? 0 : whole.count() / ranks.size();
        if (!ranks.isEmpty() && whole.count() % ranks.size() != 0) {
            throw new IllegalArgumentException("cannot cut " + whole.ref + " into equal blocks for " + ranks.size()
                    + " neighbours; give a multiple of " + ranks.size() + ", or use allToAllv");
        }
        return IntStream.range(0, ranks.size())
                .mapToObj(slot -> whole.slice(slot * count, count))
                .toList();
    }

    /** The blocks, with an empty one wherever there is no neighbour. */
    private static List<MpiBuffer> used(List<MpiBuffer> blocks, List<Integer> ranks, String role) {
        if (blocks.size() != ranks.size()) {
            throw new IllegalArgumentException("there are " + blocks.size() + " blocks for " + ranks.size() + " " + role
                    + "s; give one for each, also for one beyond the edge of a grid");
        }
        List<MpiBuffer> used = new ArrayList<>(blocks);
        for (int slot = 0; slot < ranks.size(); slot++) {
            if (ranks.get(slot) == Communicator.PROC_NULL) {
                used.set(slot, EMPTY);
            }
        }
        return used;
    }

    private static List<BufferRef> refsOf(List<MpiBuffer> blocks) {
        return blocks.stream().map(block -> block.ref).toList();
    }

    private static void cancelAndWait(Request request) {
        Operation operation = request.operation();
        if (operation != null && !operation.isDone()) {
            request.calls.waiter.cancelAndWait(operation);
        }
        request.detach();
    }

    private static void count(Communicator channel, String role, int[] ranks, int[] counts) {
        for (int rank : ranks) {
            if (rank != Communicator.PROC_NULL) {
                channel.calls.checkRank(role, rank);
                counts[rank]++;
            }
        }
    }

    private static void checkEdges(int self, int[] expected, int[] incoming) {
        for (int rank = 0; rank < expected.length; rank++) {
            if (expected[rank] != incoming[rank]) {
                throw new IllegalArgumentException("the edges from rank " + rank + " to rank " + self + " number "
                        + incoming[rank] + " by the sender's destinations, but " + expected[rank]
                        + " by the receiver's sources; list each edge at both of its ends");
            }
        }
    }
}
