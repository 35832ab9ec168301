package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_ARG;
import static java.util.Objects.requireNonNull;

import io.jmpi.Communicator;
import io.jmpi.compat.base.MpiError;
import io.jmpi.compat.comm.CommCreate;
import io.jmpi.compat.comm.CommHandle;
import io.jmpi.compat.dpm.IntercommCreate;
import io.jmpi.compat.dpm.LeaderChannel;
import io.jmpi.compat.dpm.Ports;
import io.jmpi.compat.dpm.SpawnCommand;
import io.jmpi.compat.dpm.Spawning;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A communicator within one group. No topology ever reorders its ranks. */
public class Intracomm extends ScanCalls {
    Intracomm(Errors errors) {
        super(errors);
    }

    @Override
    public Intracomm dup() throws MPIException {
        return (Intracomm) super.dup();
    }

    @Override
    public Intracomm iDup() throws MPIException {
        return (Intracomm) super.iDup();
    }

    @Override
    public Intracomm dupWithInfo(@Nullable Info info) throws MPIException {
        return (Intracomm) super.dupWithInfo(info);
    }

    @Override
    public Intracomm clone() {
        return (Intracomm) super.clone();
    }

    /** {@code MPI_Comm_split}. A colour of {@link MPI#UNDEFINED} gives a null communicator. */
    public final Intracomm split(int colour, int key) throws MPIException {
        return query(handle -> {
            if (colour < 0 && colour != MPI.UNDEFINED) {
                throw ERR_ARG.error("colour " + colour + " is negative; give 0 or more, or MPI.UNDEFINED");
            }
            return subset(handle, divide(handle.communicator, colour, key));
        });
    }

    /** {@code MPI_Comm_split_type}, for {@link #TYPE_SHARED} or {@link MPI#UNDEFINED}. */
    public final Intracomm splitType(int splitType, int key, @Nullable Info info) throws MPIException {
        return query(handle -> {
            if (splitType != TYPE_SHARED && splitType != MPI.UNDEFINED) {
                throw MpiError.unsupported("split type " + splitType, "give Comm.TYPE_SHARED or MPI.UNDEFINED");
            }
            try (Communicator host = handle.communicator.splitByHost()) {
                return subset(handle, divide(host, splitType, key));
            }
        });
    }

    /** {@code MPI_Comm_create}. A rank that is not in its group gets a null communicator. */
    public final Intracomm create(Group group) throws MPIException {
        return query(handle -> {
            Communicator all = handle.communicator;
            return subset(
                    handle,
                    all.create(all.group().include(Group.ranksIn(handle, group)))
                            .orElse(null));
        });
    }

    /** {@code MPI_Comm_create_group}, which only the group's members need call. */
    public final Intracomm createGroup(Group group, int tag) throws MPIException {
        return query(handle -> {
            boolean inside = IntStream.of(Group.ranksIn(handle, group)).anyMatch(rank -> rank == handle.rank());
            return subset(
                    handle, inside ? CommCreate.among(handle, Group.membersOf(group), CommHandle.sendTag(tag)) : null);
        });
    }

    /** {@code MPI_Cart_create}. Ranks beyond the grid get a null communicator. */
    public final CartComm createCart(int[] dims, boolean[] periods, boolean reorder) throws MPIException {
        return query(handle -> {
            Communicator first = firstRanks(handle, CartComm.sizeOf(dims, handle.size()));
            if (first == null) {
                return new CartComm(errors.inherited(), null);
            }
            try (first) {
                return CartComm.of(this, first.cartesian(dims, Arrays.copyOf(periods, dims.length)));
            }
        });
    }

    /** {@code MPI_Graph_create}. Ranks beyond the graph get a null communicator. */
    public final GraphComm createGraph(int[] index, int[] edges, boolean reorder) throws MPIException {
        return query(handle -> {
            GraphParms graph = GraphParms.of(index, edges, handle.size());
            return GraphComm.of(this, firstRanks(handle, graph.getIndexCount()), graph);
        });
    }

    /** {@code MPI_Dist_graph_create}. */
    public final GraphComm createDistGraph(
            int[] sources,
            int[] degrees,
            int[] destinations,
            int @Nullable [] weights,
            @Nullable Info info,
            boolean reorder)
            throws MPIException {
        return query(handle -> GraphComm.of(
                this, DistGraphNeighbors.gather(handle.communicator, sources, degrees, destinations, weights)));
    }

    /** {@code MPI_Dist_graph_create}, without weights. */
    public final GraphComm createDistGraph(
            int[] sources, int[] degrees, int[] destinations, @Nullable Info info, boolean reorder)
            throws MPIException {
        return createDistGraph(sources, degrees, destinations, null, info, reorder);
    }

    /** {@code MPI_Dist_graph_create_adjacent}. */
    public final GraphComm createDistGraphAdjacent(
            int[] sources,
            int @Nullable [] sourceWeights,
            int[] destinations,
            int @Nullable [] destWeights,
            @Nullable Info info,
            boolean reorder)
            throws MPIException {
        return query(handle -> GraphComm.of(
                this, new DistGraphNeighbors(handle.size(), sources, sourceWeights, destinations, destWeights)));
    }

    /** {@code MPI_Dist_graph_create_adjacent}, without weights. */
    public final GraphComm createDistGraphAdjacent(
            int[] sources, int[] destinations, @Nullable Info info, boolean reorder) throws MPIException {
        return createDistGraphAdjacent(sources, null, destinations, null, info, reorder);
    }

    /** {@code MPI_Open_port}. Whoever has the name can connect, so keep it out of logs. */
    public static String openPort() throws MPIException {
        return Errors.WORLD.call(() -> Session.universe().ports.open(Session.universe().home));
    }

    public static String openPort(@Nullable Info info) throws MPIException {
        return openPort();
    }

    public static void closePort(String name) throws MPIException {
        Errors.WORLD.run(() -> Session.universe().ports.close(name));
    }

    /** {@code MPI_Comm_accept}. The port matters only at the root, which must have opened it. */
    public final Intercomm accept(@Nullable String port, int root) throws MPIException {
        return bridge(root, () -> Session.universe().ports.accept(port));
    }

    public final Intercomm accept(@Nullable String port, @Nullable Info info, int root) throws MPIException {
        return accept(port, root);
    }

    /** {@code MPI_Comm_connect}. The port matters only at the root. */
    public final Intercomm connect(@Nullable String port, int root) throws MPIException {
        return bridge(root, () -> Ports.connect(port));
    }

    public final Intercomm connect(@Nullable String port, @Nullable Info info, int root) throws MPIException {
        return connect(port, root);
    }

    /** {@code MPI_Publish_name}, to this world and to the processes that this one is or will be connected to. */
    public static void publishName(String service, String port) throws MPIException {
        Errors.WORLD.run(() -> Session.universe().names.publish(service, port));
    }

    public static void publishName(String service, @Nullable Info info, String port) throws MPIException {
        publishName(service, port);
    }

    public static void unpublishName(String service, String port) throws MPIException {
        Errors.WORLD.run(() -> Session.universe().names.unpublish(service));
    }

    public static void unpublishName(String service, @Nullable Info info, String port) throws MPIException {
        unpublishName(service, port);
    }

    /** {@code MPI_Lookup_name}. Waits a second for a name that is not known yet. */
    public static String lookupName(String service) throws MPIException {
        return Errors.WORLD.call(() -> Session.universe().names.lookUp(service));
    }

    public static String lookupName(String service, @Nullable Info info) throws MPIException {
        return lookupName(service);
    }

    /**
     * {@code MPI_Comm_spawn}, on the root's host. The command {@code "java"} is this JVM's, with its class path. The
     * key {@code wdir} sets the working directory.
     */
    public final Intercomm spawn(
            @Nullable String command,
            String @Nullable [] argv,
            int maxprocs,
            @Nullable Info info,
            int root,
            int @Nullable [] errcodes)
            throws MPIException {
        return spawn(root, errcodes, () -> List.of(command(command, argv, maxprocs, info)));
    }

    /** {@code MPI_Comm_spawn_multiple}, on the terms of {@code spawn}. */
    public final Intercomm spawnMultiple(
            String[] commands,
            String @Nullable [][] argv,
            int[] maxprocs,
            Info @Nullable [] info,
            int root,
            int @Nullable [] errcodes)
            throws MPIException {
        return spawn(
                root,
                errcodes,
                () -> IntStream.range(0, commands.length)
                        .mapToObj(i -> command(
                                commands[i], argv == null ? null : argv[i], maxprocs[i], info == null ? null : info[i]))
                        .toList());
    }

    @Override
    Comm blank(Errors itsErrors) {
        return new Intracomm(itsErrors);
    }

    private Intercomm bridge(int root, Supplier<LeaderChannel> channel) throws MPIException {
        return query(handle -> intercomm(IntercommCreate.join(Session.universe(), handle, root, channel)));
    }

    /** Either all processes start or none does. */
    private Intercomm spawn(int root, int @Nullable [] errcodes, Supplier<List<SpawnCommand>> commands)
            throws MPIException {
        int[] codes = errcodes == null ? new int[0] : errcodes;
        try {
            CommHandle children = new Spawning(Session.universe(), handle(), root).run(commands);
            Arrays.fill(codes, 0, Math.min(codes.length, children.remoteSize()), MPI.SUCCESS);
            return intercomm(children);
        } catch (RuntimeException e) {
            Arrays.fill(codes, MPI.ERR_SPAWN);
            throw errors.raise(e);
        }
    }

    private static SpawnCommand command(
            @Nullable String program, String @Nullable [] arguments, int copies, @Nullable Info info) {
        return new SpawnCommand(
                requireNonNull(program, "the root's command is null"),
                arguments == null ? List.of() : List.of(arguments),
                copies,
                Info.hintsOf(info));
    }

    private Intracomm subset(CommHandle handle, @Nullable Communicator ranks) {
        return intracomm(ranks == null ? null : handle.sibling(ranks));
    }

    private static @Nullable Communicator firstRanks(CommHandle handle, int count) {
        return divide(handle.communicator, handle.rank() < count ? 0 : MPI.UNDEFINED, 0);
    }

    private static @Nullable Communicator divide(Communicator all, int colour, int key) {
        Communicator part = all.split(colour, key);
        if (colour == MPI.UNDEFINED) {
            part.close();
            return null;
        }
        return part;
    }
}
