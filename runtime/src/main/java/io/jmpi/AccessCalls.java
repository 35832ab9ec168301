package io.jmpi;

import io.jmpi.runtime.comm.RankMap;
import io.jmpi.runtime.datatype.BufferRef;
import io.jmpi.runtime.datatype.NamedType;
import io.jmpi.runtime.window.Accesses;
import io.jmpi.runtime.window.Accesses.Destination;
import io.jmpi.runtime.window.WindowCore;
import io.jmpi.runtime.window.WindowRequest;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The calls of a {@link Window} that read, write and update a rank's memory. Each of them needs an epoch, which
 * {@link Window} explains.
 *
 * {@snippet :
 * try (Window window = Window.allocate(world, Datatype.INT, world.size())) {
 *     window.fence();
 *     window.put(MpiBuffer.of(new int[] {42}), 0, world.rank()); // into this rank's element at rank 0
 *     window.fence();
 * }
 * }
 *
 * <p>Do not change a source, or read a result, until the access has taken effect. As an exception, a source of up to
 * 256 bytes may be overwritten as soon as the call returns, unless it {@linkplain MpiBuffer#withStream has a stream}.
 *
 * <p>The <em>updates</em> are the calls that accumulate, fetch or swap. An update of one element is atomic with respect
 * to other updates of the same type, and the updates of one rank take effect in order. Puts and gets are not atomic,
 * and take effect in any order.
 *
 * <p>A buffer must hold the same type as the target's memory, unless that memory holds {@link Datatype#BYTE}. A put or
 * a get may also use a buffer of bytes on any memory. A buffer may have a derived type. A {@code layout} is a derived
 * type that says where the values lie at the target, counting from the offset.
 *
 * <p>A call whose name starts with {@code r} returns a {@link Request}. The request is done when the access has taken
 * effect, and it cannot be cancelled. The source of its {@link Status} is the target.
 *
 * <p>Every access can throw these:
 *
 * <ul>
 *   <li>{@link IndexOutOfBoundsException} if it does not fit the target's memory.
 *   <li>{@link IllegalArgumentException} if the target is out of range, a result is read-only, or the types of the
 *       buffers, the layout, the operator and the target's memory do not fit together.
 *   <li>{@link IllegalStateException} if there is no epoch, or the window is closed.
 * </ul>
 */
public abstract sealed class AccessCalls permits Window {
    final P2pAdapter calls;
    final WindowCore core;

    AccessCalls(P2pAdapter calls, WindowCore core) {
        this.calls = calls;
        this.core = core;
    }

    /**
     * Writes a whole buffer into a rank's memory.
     *
     * @param source the elements to write
     * @param target the rank whose memory to access, or {@link Communicator#PROC_NULL} to do nothing
     * @param offset where the access starts, in elements of the target's type
     */
    public void put(MpiBuffer source, int target, long offset) {
        core.accesses.put(source.ref, at(target, offset, null));
    }

    /**
     * Writes a whole buffer into the places of a rank's memory that a layout picks.
     *
     * @param source the elements to write
     * @param target the rank whose memory to access, or {@link Communicator#PROC_NULL} to do nothing
     * @param offset where the access starts, in elements of the target's type
     * @param layout where the values lie at the target; it is repeated as often as the buffer needs
     */
    public void put(MpiBuffer source, int target, long offset, Datatype layout) {
        core.accesses.put(source.ref, at(target, offset, layout.named));
    }

    /**
     * Fills a whole buffer from a rank's memory.
     *
     * @param result receives the target's elements
     * @param target the rank whose memory to access, or {@link Communicator#PROC_NULL} to do nothing
     * @param offset where the access starts, in elements of the target's type
     */
    public void get(MpiBuffer result, int target, long offset) {
        core.accesses.get(result.ref, at(target, offset, null));
    }

    /**
     * Fills a whole buffer from the places of a rank's memory that a layout picks.
     *
     * @param result receives the target's elements
     * @param target the rank whose memory to access, or {@link Communicator#PROC_NULL} to do nothing
     * @param offset where the access starts, in elements of the target's type
     * @param layout where the values lie at the target; it is repeated as often as the buffer needs
     */
    public void get(MpiBuffer result, int target, long offset, Datatype layout) {
        core.accesses.get(result.ref, at(target, offset, layout.named));
    }

    /**
     * Combines each operand with an element of a rank's memory, and stores the outcome there. With {@link Op#SUM}, this
     * adds the operands to the target's elements.
     *
     * @param operands one operand for each element to update
     * @param target the rank whose memory to access, or {@link Communicator#PROC_NULL} to do nothing
     * @param offset where the access starts, in elements of the target's type
     * @param op a predefined operator other than {@link Op#AVG} and {@link Op#NO_OP}
     */
    public void accumulate(MpiBuffer operands, int target, long offset, Op op) {
        update("accumulate", operands, null, op, at(target, offset, null));
    }

    /**
     * Does the same as {@link #accumulate(MpiBuffer, int, long, Op)}, at the places that a layout picks.
     *
     * @param operands one operand for each element to update
     * @param target the rank whose memory to access, or {@link Communicator#PROC_NULL} to do nothing
     * @param offset where the access starts, in elements of the target's type
     * @param layout where the values lie at the target; it is repeated as often as the buffer needs
     * @param op a predefined operator other than {@link Op#AVG} and {@link Op#NO_OP}
     */
    public void accumulate(MpiBuffer operands, int target, long offset, Datatype layout, Op op) {
        update("accumulate", operands, null, op, at(target, offset, layout.named));
    }

    /**
     * Does the same as {@link #accumulate(MpiBuffer, int, long, Op)}, and also fetches what each element was before.
     * {@link Op#NO_OP} ignores the operands and only fetches.
     *
     * @param operands one operand for each element to update
     * @param result receives the earlier elements, and has the type and length of the operands
     * @param target the rank whose memory to access, or {@link Communicator#PROC_NULL} to do nothing
     * @param offset where the access starts, in elements of the target's type
     * @param op a predefined operator other than {@link Op#AVG}
     */
    public void getAccumulate(MpiBuffer operands, MpiBuffer result, int target, long offset, Op op) {
        update("getAccumulate", operands, result.ref, op, at(target, offset, null));
    }

    /**
     * Does the same as {@link #getAccumulate(MpiBuffer, MpiBuffer, int, long, Op)}, at the places that a layout picks.
     *
     * @param operands one operand for each element to update
     * @param result receives the earlier elements, and has the type and length of the operands
     * @param target the rank whose memory to access, or {@link Communicator#PROC_NULL} to do nothing
     * @param offset where the access starts, in elements of the target's type
     * @param layout where the values lie at the target; it is repeated as often as the buffer needs
     * @param op a predefined operator other than {@link Op#AVG}
     */
    public void getAccumulate(MpiBuffer operands, MpiBuffer result, int target, long offset, Datatype layout, Op op) {
        update("getAccumulate", operands, result.ref, op, at(target, offset, layout.named));
    }

    /**
     * Updates one element of a rank's memory, and fetches what it was before.
     *
     * @param operand a buffer of one element
     * @param result a buffer of one element, which receives the earlier value
     * @param target the rank whose memory to access, or {@link Communicator#PROC_NULL} to do nothing
     * @param offset where the access starts, in elements of the target's type
     * @param op a predefined operator other than {@link Op#AVG}
     * @throws IllegalArgumentException unless the buffers have one element of a predefined type
     */
    public void fetchAndOp(MpiBuffer operand, MpiBuffer result, int target, long offset, Op op) {
        Accesses.checkSingle("fetchAndOp", result.ref);
        update("fetchAndOp", operand, result.ref, op, at(target, offset, null));
    }

    /**
     * Replaces one element of a rank's memory if it has exactly the expected bits, and fetches what it was before. The
     * element was replaced if the result equals the expected value.
     *
     * @param replacement a buffer of one element, which holds the new value
     * @param expected a buffer of one element, which holds the value to compare with
     * @param result a buffer of one element, which receives the earlier value
     * @param target the rank whose memory to access, or {@link Communicator#PROC_NULL} to do nothing
     * @param offset where the access starts, in elements of the target's type
     * @throws IllegalArgumentException unless the buffers have one element of one type, which is neither a pair nor a
     *     complex number
     */
    public void compareAndSwap(MpiBuffer replacement, MpiBuffer expected, MpiBuffer result, int target, long offset) {
        core.accesses.swap(replacement.ref, expected.ref, result.ref, at(target, offset, null));
    }

    /**
     * Starts {@link #put(MpiBuffer, int, long)} and returns without waiting.
     *
     * @param source the elements to write
     * @param target the rank whose memory to access, or {@link Communicator#PROC_NULL} to do nothing
     * @param offset where the access starts, in elements of the target's type
     * @return a request, which is done when the operation has finished
     */
    public Request rput(MpiBuffer source, int target, long offset) {
        return request(source, target, offset, null, to -> core.accesses.put(source.ref, to));
    }

    /**
     * Starts {@link #put(MpiBuffer, int, long, Datatype)} and returns without waiting.
     *
     * @param source the elements to write
     * @param target the rank whose memory to access, or {@link Communicator#PROC_NULL} to do nothing
     * @param offset where the access starts, in elements of the target's type
     * @param layout where the values lie at the target; it is repeated as often as the buffer needs
     * @return a request, which is done when the operation has finished
     */
    public Request rput(MpiBuffer source, int target, long offset, Datatype layout) {
        return request(source, target, offset, layout.named, to -> core.accesses.put(source.ref, to));
    }

    /**
     * Starts {@link #get(MpiBuffer, int, long)} and returns without waiting.
     *
     * @param result receives the target's elements
     * @param target the rank whose memory to access, or {@link Communicator#PROC_NULL} to do nothing
     * @param offset where the access starts, in elements of the target's type
     * @return a request, which is done when the operation has finished
     */
    public Request rget(MpiBuffer result, int target, long offset) {
        return request(result, target, offset, null, to -> core.accesses.get(result.ref, to));
    }

    /**
     * Starts {@link #get(MpiBuffer, int, long, Datatype)} and returns without waiting.
     *
     * @param result receives the target's elements
     * @param target the rank whose memory to access, or {@link Communicator#PROC_NULL} to do nothing
     * @param offset where the access starts, in elements of the target's type
     * @param layout where the values lie at the target; it is repeated as often as the buffer needs
     * @return a request, which is done when the operation has finished
     */
    public Request rget(MpiBuffer result, int target, long offset, Datatype layout) {
        return request(result, target, offset, layout.named, to -> core.accesses.get(result.ref, to));
    }

    /**
     * Starts {@link #accumulate(MpiBuffer, int, long, Op)} and returns without waiting.
     *
     * @param operands one operand for each element to update
     * @param target the rank whose memory to access, or {@link Communicator#PROC_NULL} to do nothing
     * @param offset where the access starts, in elements of the target's type
     * @param op a predefined operator other than {@link Op#AVG} and {@link Op#NO_OP}
     * @return a request, which is done when the operation has finished
     */
    public Request raccumulate(MpiBuffer operands, int target, long offset, Op op) {
        return request(operands, target, offset, null, to -> update("accumulate", operands, null, op, to));
    }

    /**
     * Starts {@link #accumulate(MpiBuffer, int, long, Datatype, Op)} and returns without waiting.
     *
     * @param operands one operand for each element to update
     * @param target the rank whose memory to access, or {@link Communicator#PROC_NULL} to do nothing
     * @param offset where the access starts, in elements of the target's type
     * @param layout where the values lie at the target; it is repeated as often as the buffer needs
     * @param op a predefined operator other than {@link Op#AVG} and {@link Op#NO_OP}
     * @return a request, which is done when the operation has finished
     */
    public Request raccumulate(MpiBuffer operands, int target, long offset, Datatype layout, Op op) {
        return request(operands, target, offset, layout.named, to -> update("accumulate", operands, null, op, to));
    }

    /**
     * Starts {@link #getAccumulate(MpiBuffer, MpiBuffer, int, long, Op)} and returns without waiting.
     *
     * @param operands one operand for each element to update
     * @param result receives the earlier elements, and has the type and length of the operands
     * @param target the rank whose memory to access, or {@link Communicator#PROC_NULL} to do nothing
     * @param offset where the access starts, in elements of the target's type
     * @param op a predefined operator other than {@link Op#AVG}
     * @return a request, which is done when the operation has finished
     */
    public Request rgetAccumulate(MpiBuffer operands, MpiBuffer result, int target, long offset, Op op) {
        return request(result, target, offset, null, to -> update("getAccumulate", operands, result.ref, op, to));
    }

    /**
     * Starts {@link #getAccumulate(MpiBuffer, MpiBuffer, int, long, Datatype, Op)} and returns without waiting.
     *
     * @param operands one operand for each element to update
     * @param result receives the earlier elements, and has the type and length of the operands
     * @param target the rank whose memory to access, or {@link Communicator#PROC_NULL} to do nothing
     * @param offset where the access starts, in elements of the target's type
     * @param layout where the values lie at the target; it is repeated as often as the buffer needs
     * @param op a predefined operator other than {@link Op#AVG}
     * @return a request, which is done when the operation has finished
     */
    public Request rgetAccumulate(
            MpiBuffer operands, MpiBuffer result, int target, long offset, Datatype layout, Op op) {
        return request(
                result, target, offset, layout.named, to -> update("getAccumulate", operands, result.ref, op, to));
    }

    private Request request(
            MpiBuffer local, int target, long offset, @Nullable NamedType layout, Consumer<Destination> start) {
        boolean real = isRank(target);
        WindowRequest access = new WindowRequest(calls.members.peer(target));
        try {
            start.accept(new Destination(target, offset, layout, access));
            return new Request(calls, local, real, Communicator.ANY_TAG, real ? access : null);
        } catch (Error e) {
            throw calls.engine.stopAfter(e);
        }
    }

    private void update(String call, MpiBuffer operands, @Nullable BufferRef result, Op op, Destination to) {
        core.accesses.update(call, operands.ref, result, op.update((result == null ? operands.ref : result).type), to);
    }

    private Destination at(int target, long offset, @Nullable NamedType layout) {
        return new Destination(isRank(target) ? target : RankMap.PROC_NULL, offset, layout, null);
    }

    /** Returns false for {@link Communicator#PROC_NULL}, and throws for anything else that is not a rank. */
    final boolean isRank(int target) {
        if (target != Communicator.PROC_NULL) {
            calls.checkRank("target", target);
        }
        return target != Communicator.PROC_NULL;
    }
}
