// SnippetTest compiles each Javadoc snippet as the body of a method in a subclass of Scaffold, with these imports.
// If a new snippet uses a variable or a method that it does not declare, add it here. A snippet may declare a variable
// of the same name itself.
import static java.nio.file.StandardOpenOption.*;

import io.jmpi.*;
import io.jmpi.train.*;
import java.io.*;
import java.lang.foreign.*;
import java.math.*;
import java.nio.*;
import java.nio.file.*;
import java.time.*;
import java.util.*;
import java.util.concurrent.*;

abstract class Scaffold {
    // For io.jmpi.
    Mpi mpi;
    Communicator world;
    CartesianCommunicator grid;
    int dest, tag, rows, columns, j;
    double local;
    double[] input;
    MpiBuffer firstRow, lastRow, upperHalo, lowerHalo, part;
    Path path;

    // For io.jmpi.train.
    String ticket;
    Path folder;
    long steps;
    TrainingState state;
    Sharding sharding;
    List<MpiBuffer> parameters, gradients, momentum;

    abstract void train(long step);

    abstract MpiBuffer backward(int tensor);

    abstract void backward(Object samples);

    abstract void update();
}
