package io.jmpi.runtime.window;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.btl.CompletionStatus;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.Receive;
import io.jmpi.mtl.SendMode;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.op.Pairs;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Carries out other ranks' accesses to this rank's windows, on whichever thread polls. It works on any memory, since it
 * needs only the copies that messages need. Used under the engine's lock.
 */
final class AmTarget {
    static final String ARENA_CLOSED = "its buffer's arena was closed first, or its mapped file was cut short";
    private static final String CUT_SHORT = "the mapped file that holds the target's window was cut short";

    private final Engine engine;
    private final Updater updater = new Updater();

    /** Each origin's accesses, in the order made. Only one whose data has yet to arrive makes them wait. */
    private final Map<Integer, ArrayDeque<Job>> backlogs = new HashMap<>();

    /** Each origin's accesses that are answered once the message with their result has been sent. */
    private final Map<Integer, ArrayDeque<Job>> replies = new HashMap<>();

    private static final class Job {
        final int origin;
        final AmHeader request;

        /** Null if the window has no such bytes. Retained until the job ends. */
        final @Nullable Bytes place;

        byte[] data;

        @Nullable
        Receive receive;

        @Nullable
        Operation reply;

        /** Whether the origin could not send its data. */
        boolean cancelled;

        Job(int origin, AmHeader request, @Nullable Bytes place) {
            this.origin = origin;
            this.request = request;
            this.place = place;
            this.data = request.data();
        }
    }

    AmTarget(Engine engine) {
        this.engine = engine;
    }

    static String troubleOf(Operation message) {
        return switch (message.outcome()) {
            case BUFFER_FREED -> ARENA_CLOSED;
            case DEVICE_FAILED, PEER_FAILED, STOPPED -> message.cause();
            default -> "one of the two ranks could not move its data";
        };
    }

    /** Takes a request, with the bytes of the window that it names, if it has them. */
    void onAccess(int origin, AmHeader request, @Nullable Bytes place) {
        Job job = new Job(origin, request, isWellFormed(request) ? place : null);
        if (job.place != null) {
            job.place.memory().retain();
            if (request.type() == AmHeader.Type.PUT && request.hasMessage()) {
                // It needs no room of ours, so it need not wait for its turn.
                job.receive = receive(job, job.place, request.length());
            }
        }
        ArrayDeque<Job> backlog = backlogs.get(origin);
        if (backlog != null || !tryRun(job)) {
            backlogs.computeIfAbsent(origin, _ -> new ArrayDeque<>()).add(job);
        }
    }

    /** Stops waiting for the data of a request, which its origin could not send. */
    void onCancel(int origin, int errand) {
        for (Job job : backlogs.getOrDefault(origin, new ArrayDeque<>(0))) {
            if (job.request.errand() == errand) {
                job.cancelled = true;
                return;
            }
        }
    }

    int poll() {
        return advance(backlogs, false) + advance(replies, true);
    }

    private int advance(Map<Integer, ArrayDeque<Job>> queues, boolean replying) {
        if (queues.isEmpty()) {
            return 0;
        }
        int ended = 0;
        for (ArrayDeque<Job> queue : List.copyOf(queues.values())) {
            for (; !queue.isEmpty() && (replying ? tryAnswer(queue.element()) : tryRun(queue.element())); ended++) {
                queue.poll();
            }
        }
        queues.values().removeIf(ArrayDeque::isEmpty);
        return ended;
    }

    /** Forgets what ranks that are gone have asked for. */
    void dropAll(IntPredicate isGone) {
        replies.keySet().removeIf(isGone::test);
        backlogs.forEach((origin, backlog) -> {
            while (isGone.test(origin) && !backlog.isEmpty()) {
                Job job = backlog.remove();
                if (job.receive != null) {
                    engine.cancel(job.receive);
                }
                if (job.place != null) {
                    job.place.memory().release();
                }
            }
        });
    }

    private static boolean isWellFormed(AmHeader request) {
        long length = request.length();
        boolean single = request.element().form == Primitive.Form.SCALAR;
        return switch (request.type()) {
            case UPDATE, FETCH ->
                length <= AmOrigin.MAX_UPDATE_BYTES
                        && length % request.element().bytes == 0
                        && (single
                                ? request.op().accepts(request.element().first)
                                : Pairs.accepts(request.op(), request.element()));
            case SWAP -> single && length == request.element().bytes && request.data().length == 2 * Long.BYTES;
            default -> true;
        };
    }

    private boolean tryRun(Job job) {
        AmHeader request = job.request;
        Bytes place = job.place;
        if (request.hasMessage() && job.receive == null) {
            // The data of a request that will be refused is taken too, or it would be held for ever.
            job.data = place == null ? AmHeader.NO_DATA : new byte[(int) request.length()];
            job.receive = receive(job, Bytes.of(job.data), job.data.length);
        }
        Receive receive = job.receive;
        if (receive != null && job.cancelled) {
            engine.cancel(receive);
        }
        if (receive != null && !receive.isDone()) {
            return false;
        }
        if (place == null) {
            answer(job, request.refused("the target has closed the window, or detached that memory"));
            return true;
        }
        try {
            AmHeader answer = receive == null || receive.outcome() == CompletionStatus.DONE
                    ? run(job, place)
                    : refusal(job, receive);
            if (job.reply == null) {
                answer(job, answer);
            } else {
                replies.computeIfAbsent(job.origin, _ -> new ArrayDeque<>()).add(job);
            }
        } catch (IllegalStateException e) {
            answer(job, request.refused(place.memory().isMappedFile() ? CUT_SHORT : String.valueOf(e.getMessage())));
        } catch (AcceleratorException e) {
            answer(job, request.refused(String.valueOf(e.getMessage())));
        } finally {
            place.memory().release();
        }
        return true;
    }

    private boolean tryAnswer(Job job) {
        Operation reply = Objects.requireNonNull(job.reply);
        if (reply.isDone()) {
            answer(
                    job,
                    reply.outcome() == CompletionStatus.DONE
                            ? job.request.done(AmHeader.NO_DATA)
                            : refusal(job, reply));
        }
        return reply.isDone();
    }

    /** A window holds its arena open, so its memory can only disappear with the end of a file. */
    private static AmHeader refusal(Job job, Operation failed) {
        return job.request.refused(failed.outcome() == CompletionStatus.BUFFER_FREED ? CUT_SHORT : troubleOf(failed));
    }

    private AmHeader run(Job job, Bytes place) {
        AmHeader request = job.request;
        return switch (request.type()) {
            case PUT -> {
                if (!request.hasMessage()) {
                    place.write(job.data);
                }
                yield request.done(AmHeader.NO_DATA);
            }
            case GET -> giveBack(job, place);
            case UPDATE -> {
                updater.update(request, job.data, place);
                yield request.done(AmHeader.NO_DATA);
            }
            default -> giveBack(job, Bytes.of(updater.update(request, job.data, place)));
        };
    }

    private AmHeader giveBack(Job job, Bytes fetched) {
        AmHeader request = job.request;
        if (request.length() <= AmHeader.ROOM) {
            return request.done(fetched.read(request.length()));
        }
        job.reply = engine.send(
                job.origin,
                AmHeader.DATA_TO_ORIGIN,
                tagOf(job),
                0,
                fetched.memory(),
                fetched.offset(),
                request.length(),
                SendMode.NONBLOCKING);
        return request.done(AmHeader.NO_DATA);
    }

    private Receive receive(Job job, Bytes into, long length) {
        return engine.receive(
                job.origin, AmHeader.DATA_TO_TARGET, tagOf(job), into.memory(), into.offset(), length, false);
    }

    private void answer(Job job, AmHeader answer) {
        engine.sendActiveMessage(job.origin, AmHeader.SIGNALS, answer.encode());
    }

    private static int tagOf(Job job) {
        return job.request.errand() & Integer.MAX_VALUE;
    }
}
