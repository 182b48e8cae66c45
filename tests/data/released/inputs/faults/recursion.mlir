tfg.func @again() -> () {
  %c = again name("call")
  return
}
