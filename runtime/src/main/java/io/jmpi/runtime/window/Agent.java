package io.jmpi.runtime.window;

import io.jmpi.accelerator.AcceleratorException;
import io.jmpi.mtl.Engine;
import io.jmpi.mtl.Operation;
import io.jmpi.mtl.Outcome;
import io.jmpi.mtl.Receive;
import io.jmpi.mtl.SendMode;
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
final class Agent {
    static final String ARENA_CLOSED = "its buffer's arena was closed first";

    private final Engine engine;
    private final Updater updater = new Updater();

    /** Each origin's accesses, in the order made. Only one whose data has yet to arrive makes them wait. */
    private final Map<Integer, ArrayDeque<Job>> backlogs = new HashMap<>();

    private static final class Job {
        final int origin;
        final Note request;

        /** Null if the window has no such bytes. Retained until the job ends. */
        final @Nullable Bytes place;

        byte[] data;

        @Nullable
        Receive receive;

        Job(int origin, Note request, @Nullable Bytes place) {
            this.origin = origin;
            this.request = request;
            this.place = place;
            this.data = request.data();
        }
    }

    Agent(Engine engine) {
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
    void onAccess(int origin, Note request, @Nullable Bytes place) {
        Job job = new Job(origin, request, isWellFormed(request) ? place : null);
        if (job.place != null) {
            job.place.memory().retain();
            if (request.type() == Note.Type.PUT && request.hasMessage()) {
                // It needs no room of ours, so it need not wait for its turn.
                job.receive = receive(job, job.place);
            }
        }
        ArrayDeque<Job> backlog = backlogs.get(origin);
        if (backlog != null || !tryRun(job)) {
            backlogs.computeIfAbsent(origin, _ -> new ArrayDeque<>()).add(job);
        }
    }

    int poll() {
        if (backlogs.isEmpty()) {
            return 0;
        }
        int ended = 0;
        for (ArrayDeque<Job> backlog : List.copyOf(backlogs.values())) {
            for (; !backlog.isEmpty() && tryRun(backlog.element()); ended++) {
                backlog.poll();
            }
        }
        backlogs.values().removeIf(ArrayDeque::isEmpty);
        return ended;
    }

    /** Forgets what ranks that are gone have asked for. */
    void dropAll(IntPredicate isGone) {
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

    private static boolean isWellFormed(Note request) {
        long length = request.length();
        return switch (request.type()) {
            case UPDATE, FETCH ->
                length <= Errands.MAX_UPDATE_BYTES
                        && length % request.element().bytes() == 0
                        && request.op().accepts(request.element());
            case SWAP ->
                !request.element().isPair()
                        && length == request.element().bytes()
                        && request.data().length == 2 * Long.BYTES;
            default -> true;
        };
    }

    private boolean tryRun(Job job) {
        Note request = job.request;
        Bytes place = job.place;
        if (place == null) {
            if (request.hasMessage()) {
                // The message may have been sent in full, and would be held for ever.
                engine.receive(
                        job.origin,
                        Note.DATA_TO_TARGET,
                        tagOf(job),
                        Bytes.of(Note.NO_DATA).memory(),
                        0,
                        0,
                        false);
            }
            answer(job, request.refused("the target has closed the window, or detached that memory"));
            return true;
        }
        if (request.hasMessage() && job.receive == null) {
            job.data = new byte[(int) request.length()];
            job.receive = receive(job, Bytes.of(job.data));
        }
        if (job.receive != null && !job.receive.isDone()) {
            return false;
        }
        try {
            boolean arrived = job.receive == null || job.receive.outcome() == Outcome.DONE;
            answer(job, arrived ? run(job, place) : request.refused(troubleOf(Objects.requireNonNull(job.receive))));
        } catch (AcceleratorException | IllegalStateException e) {
            answer(job, request.refused(String.valueOf(e.getMessage())));
        } finally {
            place.memory().release();
        }
        return true;
    }

    private Note run(Job job, Bytes place) {
        Note request = job.request;
        return switch (request.type()) {
            case PUT -> {
                if (!request.hasMessage()) {
                    place.write(job.data);
                }
                yield request.done(Note.NO_DATA);
            }
            case GET -> giveBack(job, place);
            case UPDATE -> {
                updater.update(request, job.data, place);
                yield request.done(Note.NO_DATA);
            }
            default -> giveBack(job, Bytes.of(updater.update(request, job.data, place)));
        };
    }

    private Note giveBack(Job job, Bytes fetched) {
        Note request = job.request;
        if (request.length() <= Note.ROOM) {
            return request.done(fetched.read(request.length()));
        }
        // If this fails, so does the origin's receive.
        engine.send(
                job.origin,
                Note.DATA_TO_ORIGIN,
                tagOf(job),
                0,
                fetched.memory(),
                fetched.offset(),
                request.length(),
                SendMode.NONBLOCKING);
        return request.done(Note.NO_DATA);
    }

    private Receive receive(Job job, Bytes into) {
        return engine.receive(
                job.origin, Note.DATA_TO_TARGET, tagOf(job), into.memory(), into.offset(), job.request.length(), false);
    }

    private void answer(Job job, Note answer) {
        engine.signal(job.origin, Note.SIGNALS, answer.encode());
    }

    private static int tagOf(Job job) {
        return job.request.errand() & Integer.MAX_VALUE;
    }
}
