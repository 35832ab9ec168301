// What the snippets of the package mpi take for granted. See ../jmpi/Scaffold.java.
import io.jmpi.Communicator;
import io.jmpi.MpiBuffer;
import java.nio.*;
import mpi.*;

abstract class Scaffold {
    String[] args;
}
