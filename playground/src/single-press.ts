/**
 * Makes a double click, or Enter held down, press a button once. This is done for the whole page, since the second
 * press often lands on another button: on Stop where Send was, or on the next approval.
 */
export function pressButtonsOnce(): void {
  const ignore = (event: Event): void => {
    if (!(event.target instanceof Element && event.target.closest("button"))) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", (event) => event.detail > 1 && ignore(event), { capture: true });
  addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && ignore(event), { capture: true });
}
