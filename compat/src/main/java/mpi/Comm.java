package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_COMM;

import io.jmpi.MpiBuffer;
import io.jmpi.compat.base.MpiError;
import io.jmpi.compat.comm.CommHandle;
import io.jmpi.compat.dpm.IntercommCreate;
import io.jmpi.compat.dpm.LeaderChannel;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A communicator. Thread-safe.
 *
 * <p>Each method is the MPI call of the same name: {@code allGatherv} is {@code MPI_Allgatherv}, and {@code
 * iAllGatherv} is its nonblocking form.
 *
 * <p>A buffer argument is an array of a primitive type, a NIO buffer or an {@link MpiBuffer}, in any call. A NIO buffer
 * counts from its start to its capacity, whatever its position and limit are: use {@code MPI.slice} for an offset. No
 * call reaches beyond its buffer.
 *
 * <p>The datatype must be made of the buffer's elements, unless either of the two is made of bytes. A reduction needs a
 * NIO buffer to be in native byte order.
 *
 * <p>An error ends the job, unless the communicator's handler is {@link MPI#ERRORS_RETURN}.
 */
public abstract class Comm extends BufferForms implements Freeable, Cloneable {
    /** For {@link Intracomm#splitType}: the ranks of one host. */
    public static final int TYPE_SHARED = 0;

    Comm(Errors errors) {
        super(errors);
    }

    public final int getSize() throws MPIException {
        return query(CommHandle::size);
    }

    public final int getRank() throws MPIException {
        return query(CommHandle::rank);
    }

    public final Group getGroup() throws MPIException {
        return query(handle -> new Group(handle.group()));
    }

    public final boolean isInter() throws MPIException {
        return query(CommHandle::isInter);
    }

    /** Whether this is {@code MPI_COMM_NULL}, as it is once it has been freed. */
    public final boolean isNull() {
        return handle == null && (duplication == null || duplication.isNull());
    }

    /** Returns {@link MPI#CART}, {@link MPI#GRAPH}, {@link MPI#DIST_GRAPH} or {@link MPI#UNDEFINED}. */
    public final int getTopology() throws MPIException {
        return query(_ -> topology());
    }

    /** Returns {@link MPI#IDENT}, {@link MPI#CONGRUENT}, {@link MPI#SIMILAR} or {@link MPI#UNEQUAL}. */
    public static int compare(Comm comm1, Comm comm2) throws MPIException {
        return Errors.WORLD.call(() -> {
            CommHandle one = handleOf(comm1);
            CommHandle other = handleOf(comm2);
            if (one.equals(other)) {
                return MPI.IDENT;
            }
            // The four results are numbered from most alike to least.
            int groups = Math.max(
                    Group.likeness(one.group(), other.group()), Group.likeness(one.remoteGroup(), other.remoteGroup()));
            return Math.max(MPI.CONGRUENT, groups);
        });
    }

    /** {@code MPI_Comm_dup}, with the attributes, the topology and the error handler. */
    public Comm dup() throws MPIException {
        Comm duplicate = blankDuplicate();
        duplicate.handle = query(CommHandle::dup);
        return duplicate;
    }

    /**
     * {@code MPI_Comm_idup}. The result's {@link #getRequest} says when it is ready, and any call on it waits for that.
     */
    public Comm iDup() throws MPIException {
        Comm duplicate = blankDuplicate();
        duplicate.duplication = start(handle -> handle.startDup(made -> duplicate.handle = made));
        return duplicate;
    }

    public Comm dupWithInfo(@Nullable Info info) throws MPIException {
        Comm duplicate = dup();
        duplicate.setInfo(info);
        return duplicate;
    }

    /** The same as {@link #dup}. */
    @Override
    public Comm clone() {
        return dup();
    }

    /** The request of the {@link #iDup} that made this communicator, or else null. */
    public final @Nullable Request getRequest() {
        return duplication;
    }

    /** Pending operations go on. */
    @Override
    public final void free() throws MPIException {
        end(CommHandle::free);
    }

    /** {@code MPI_Comm_disconnect}. With the last communicator between two worlds, it ends their connection. */
    public final void disconnect() throws MPIException {
        end(CommHandle::disconnect);
    }

    /**
     * {@code MPI_Intercomm_create}, with this as the peer communicator, which matters only at the local leader.
     *
     * @param remoteLeader a rank of this communicator
     */
    public final Intercomm createIntercomm(Comm localComm, int localLeader, int remoteLeader, int tag)
            throws MPIException {
        Comm local = Objects.requireNonNullElse(localComm, this);
        return local.errors.call(() -> local.intercomm(IntercommCreate.join(
                Session.universe(),
                handleOf(localComm).intraFor("createIntercomm"),
                localLeader,
                () -> LeaderChannel.through(handle(), remoteLeader, tag))));
    }

    /** Ends the whole job, with that exit code. */
    public final void abort(int errorcode) throws MPIException {
        errors.run(() -> Session.universe().abort(errorcode, ""));
    }

    public final void setErrhandler(Errhandler errhandler) throws MPIException {
        errors.run(this::handle);
        errors.setHandler(errhandler);
    }

    public final Errhandler getErrhandler() throws MPIException {
        return query(_ -> errors.handler());
    }

    /** Ends the job if the handler is fatal, and otherwise does nothing. */
    public void callErrhandler(int errorCode) throws MPIException {
        run(_ -> errors.invoke(errorCode));
    }

    /** Hints are kept, and change nothing. */
    public final void setInfo(@Nullable Info info) throws MPIException {
        run(_ -> attributes.addHints(info));
    }

    public final Info getInfo() throws MPIException {
        return query(_ -> attributes.hints());
    }

    public final void setName(String name) throws MPIException {
        run(_ -> attributes.rename(name));
    }

    public final String getName() throws MPIException {
        return query(_ -> attributes.name());
    }

    public static int createKeyval() throws MPIException {
        return KEYS.create();
    }

    public static void freeKeyval(int keyval) throws MPIException {
        KEYS.free(keyval);
    }

    public final void setAttr(int keyval, @Nullable Object value) throws MPIException {
        run(_ -> attributes.set(keyval, value));
    }

    /**
     * Returns null if the key has no value here. Predefined keys such as {@link MPI#TAG_UB} have an {@code Integer}.
     */
    public final @Nullable Object getAttr(int keyval) throws MPIException {
        return this.<@Nullable Object>query(_ -> switch (keyval) {
            case MPI.TAG_UB -> Integer.MAX_VALUE;
            case MPI.HOST -> MPI.PROC_NULL;
            case MPI.IO -> MPI.ANY_SOURCE;
            case MPI.WTIME_IS_GLOBAL -> 0;
            case MPI.APPNUM -> Session.universe().applicationNumber;
            case MPI.LASTUSEDCODE -> MPI.ERR_LASTCODE;
            case MPI.UNIVERSE_SIZE ->
                Math.max(Session.universe().world.size(), Runtime.getRuntime().availableProcessors());
            default -> attributes.get(keyval);
        });
    }

    public final void deleteAttr(int keyval) throws MPIException {
        run(_ -> attributes.delete(keyval));
    }

    public static void reduceLocal(@Nullable Object inBuf, @Nullable Object inOutBuf, int count, Datatype type, Op op)
            throws MPIException {
        Errors.WORLD.run(() -> Op.operands(inBuf, inOutBuf, type, op).combine(MpiError.checkCount(count)));
    }

    /** A null communicator of this one's class and topology. */
    abstract Comm blank(Errors itsErrors);

    int topology() {
        return MPI.UNDEFINED;
    }

    /**
     * Makes an intracommunicator that inherits this one's handler. It is a null communicator if {@code made} is null.
     */
    final Intracomm intracomm(@Nullable CommHandle made) {
        Intracomm comm = new Intracomm(errors.inherited());
        comm.handle = made;
        return comm;
    }

    final Intercomm intercomm(CommHandle made) {
        Intercomm comm = new Intercomm(errors.inherited());
        comm.handle = made;
        return comm;
    }

    private Comm blankDuplicate() {
        Comm duplicate = blank(errors.inherited());
        attributes.copyTo(duplicate.attributes);
        return duplicate;
    }

    private void end(Consumer<CommHandle> ending) throws MPIException {
        run(current -> {
            if (equals(MPI.COMM_WORLD) || equals(MPI.COMM_SELF)) {
                throw ERR_COMM.error(attributes.name() + " is predefined; leave it to MPI.Finalize");
            }
            handle = null;
            ending.accept(current);
        });
    }
}
